// While the test command runs for the first time: notes how it starts each runner, in place of
// running it. So builds take place, and wrappers and workspaces need no knowledge here.
'use strict'

const { spawnSync } = require('child_process')
const { existsSync, realpathSync } = require('fs')
const { delimiter, join } = require('path')
const channel = require('./channel.cjs')
const whenLoaded = require('./hook.cjs')

/** These would judge the instrumented text, and run none of it. */
const CHECKERS = new Set(
  `@arethetypeswrong/cli @biomejs/biome @ljharb/eslint-config cspell dprint eclint eslint flow-bin
  gts jshint knip neostandard oxfmt oxlint prettier publint semistandard size-limit standard
  stylelint svelte-check ts-standard tsd tslint tstyche xo`.split(/\s+/),
)
const TYPE_CHECKERS = new Set(['typescript', 'vue-tsc', '@typescript/native-preview'])
const COVERAGE_WRAPPERS = new Set(['c8', 'nyc'])

const [, script = '', ...args] = process.argv
const { execPath, execArgv } = process
const started = { execPath, execArgv, script, args, cwd: process.cwd(), env: { ...process.env } }
const real = existsSync(script) ? realpathSync(script) : ''
const [, program = ''] = /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)\//.exec(real) ?? []

/** @param {string} runner */
function found(runner) {
  channel.note('invocations', { runner, ...started })
  process.exit(0)
}

/** Runs the command that this process was to measure, if it has one. */
function unwrap() {
  const folders = (process.env.PATH ?? '').split(delimiter)
  const programs = /(^|\/)(_?mocha|jest|vitest|node|npm|npx|pnpm|yarn|tsx|ts-mocha|cross-env)(\.js)?$/
  const exists = (/** @type {string} */ word) =>
    word.includes('/') || folders.some((folder) => existsSync(join(folder, word)))
  const at = args.findIndex((word) => programs.test(word) && exists(word))
  if (at >= 0) process.exit(spawnSync(args[at], args.slice(at + 1), { stdio: 'inherit' }).status ?? 1)
  if (['report', 'check-coverage'].includes(args[0])) process.exit(0)
}

if (process.env.NODE_TEST_CONTEXT) found('node')
else if (program === 'vitest' || program === 'mocha') found(program)
else if (CHECKERS.has(program)) process.exit(0)
else if (TYPE_CHECKERS.has(program) && args.includes('--noEmit')) process.exit(0)
else if (COVERAGE_WRAPPERS.has(program)) unwrap()
whenLoaded(/\/jest-cli\/build\/index\.js$/, () => found('jest'))
