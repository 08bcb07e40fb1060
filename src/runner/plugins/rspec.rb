# frozen_string_literal: true

# Selects tests for truekill. `--example` would also run those that the project excludes.

require 'json'

wanted = Regexp.new(JSON.parse(ENV.fetch('TRUEKILL_PLUGIN')).fetch('only').join('|'))
RSpec.configure do |config|
  config.filter_run_excluding(full_description: ->(name) { !wanted.match?(name) })
end
