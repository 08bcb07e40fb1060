defmodule Truekill.Formatter do
  @moduledoc """
  ExUnit's own formatter, which also names each test that passes, in the form that `--trace` has.
  """
  use GenServer

  @impl true
  @spec init(keyword()) :: {:ok, map()}
  defdelegate init(options), to: ExUnit.CLIFormatter

  @impl true
  @spec handle_cast(term(), map()) :: {:noreply, map()}
  def handle_cast(event, state) do
    with {:test_finished, %{state: nil, tags: tags} = test} <- event, false <- state.trace do
      IO.write("\n#{inspect(test.module)} [#{Path.relative_to_cwd(tags.file)}]\n")
      IO.write("  * #{test.name} (#{div(test.time, 1000)}ms) [L##{tags.line}]\n")
    end

    ExUnit.CLIFormatter.handle_cast(event, state)
  end

  @impl true
  @spec handle_info(term(), map()) :: {:noreply, map()}
  def handle_info(_message, state), do: {:noreply, state}
end

defmodule Truekill.Repeater do
  @moduledoc """
  Runs the tests again, in the same VM, once the suite has ended.
  """

  @spec after_suite(map()) :: :ok
  def after_suite(_results) do
    # The repeats end here too, and in an umbrella each application's suite does.
    repeated = Process.get(__MODULE__, [])
    loaded = for {it, _} <- :code.all_loaded(), function_exported?(it, :__ex_unit__, 0), do: it
    Process.put(__MODULE__, loaded)
    repeat(loaded -- repeated, String.to_integer(System.fetch_env!("TRUEKILL_REPEAT")))
  end

  @spec repeat([module()], pos_integer()) :: :ok
  defp repeat(modules, times) when modules == [] or times == 1, do: :ok

  defp repeat(modules, times) do
    case ExUnit.run(modules) do
      %{failures: 0} -> repeat(modules, times - 1)
      _ -> System.at_exit(fn _ -> exit({:shutdown, 2}) end)
    end
  end
end

# A project that chooses formatters of its own overrides this.
Application.load(:ex_unit)
Application.put_env(:ex_unit, :formatters, [Truekill.Formatter])
Application.put_env(:ex_unit, :after_suite, [&Truekill.Repeater.after_suite/1])
