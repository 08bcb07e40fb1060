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

# A project that chooses formatters of its own overrides this.
Application.load(:ex_unit)
Application.put_env(:ex_unit, :formatters, [Truekill.Formatter])
