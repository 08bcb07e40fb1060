defmodule Truekill.Repeater do
  @moduledoc """
  Runs the tests again, in the same VM, once the suite has ended.
  """

  @doc "Keeps the project's own `after_suite` callbacks, which clean up, until the last repeat."
  @spec hold() :: :ok
  def hold do
    {own, others} = Enum.split_with(callbacks(), fn it -> it == (&__MODULE__.after_suite/1) end)

    if times() > 1 and own != [] and others != [] do
      Application.put_env(:ex_unit, :after_suite, own)
      Application.put_env(:ex_unit, :truekill_held, others)
    end

    :ok
  end

  @spec after_suite(map()) :: :ok
  def after_suite(results) do
    {all, held} = {callbacks(), Application.get_env(:ex_unit, :truekill_held, [])}
    Application.put_env(:ex_unit, :after_suite, [])
    # In an umbrella, each application's suite ends here.
    repeated = Process.get(__MODULE__, [])
    loaded = for {it, _} <- :code.all_loaded(), function_exported?(it, :__ex_unit__, 0), do: it
    Process.put(__MODULE__, loaded)
    # Without our formatter nothing was held, and the project has cleaned up already.
    if length(all) == 1, do: repeat(loaded -- repeated, times())
    Application.put_env(:ex_unit, :after_suite, held ++ all)
    Application.delete_env(:ex_unit, :truekill_held)
    Enum.each(held, & &1.(results))
  end

  @spec callbacks() :: [function()]
  defp callbacks, do: Application.fetch_env!(:ex_unit, :after_suite)

  @spec times() :: pos_integer()
  defp times, do: String.to_integer(System.fetch_env!("TRUEKILL_REPEAT"))

  @spec repeat([module()], pos_integer()) :: :ok
  defp repeat(modules, times) when modules == [] or times == 1, do: :ok

  defp repeat(modules, times) do
    case ExUnit.run(modules) do
      %{failures: 0} -> repeat(modules, times - 1)
      _ -> System.at_exit(fn _ -> exit({:shutdown, 2}) end)
    end
  end
end

defmodule Truekill.Formatter do
  @moduledoc """
  ExUnit's own formatter, which also names each test that passes, in the form that `--trace` has.
  """
  use GenServer

  @impl true
  @spec init(keyword()) :: {:ok, map()}
  def init(options) do
    Truekill.Repeater.hold()
    ExUnit.CLIFormatter.init(options)
  end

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

# A project that chooses formatters of its own overrides this.
Application.load(:ex_unit)
Application.put_env(:ex_unit, :formatters, [Truekill.Formatter])
Application.put_env(:ex_unit, :after_suite, [&Truekill.Repeater.after_suite/1])
