// A Mocha reporter that sends truekill the events of a run, and selects its tests.
'use strict'

const { realpathSync } = require('fs')
const { createRequire } = require('module')
const { send, describe } = require('./channel.cjs')

/**
 * @typedef {{type?: string, fullTitle(): string, currentRetry?(): number}} Test
 * @typedef {{tests: Test[], suites: Suite[]}} Suite
 * @typedef {{suite: Suite, on(event: string, act: (test: Test, error: any) => void): void}} Runner
 */

/** @type {{only?: string[]}} */
const { only } = JSON.parse(process.env.TRUEKILL_PLUGIN ?? '{}')
const mocha = createRequire(realpathSync(process.argv[1]))('mocha')
const { Spec } = (mocha.default ?? mocha).reporters

/**
 * Takes tests away, so that the project's own `grep` and `invert` still hold.
 * @param {Suite} suite
 * @param {RegExp} wanted
 */
function select(suite, wanted) {
  suite.tests = suite.tests.filter((test) => wanted.test(test.fullTitle()))
  for (const inner of suite.suites) select(inner, wanted)
}

/**
 * @param {Test} test
 * @param {string} status
 * @param {string} [message]
 */
function report(test, status, message) {
  send('test', { name: test.fullTitle(), status, message, retries: test.currentRetry?.() })
}

module.exports = class extends Spec {
  /**
   * @param {Runner} runner
   * @param {object} options
   */
  constructor(runner, options) {
    super(runner, options)
    runner.on('start', () => {
      if (only) select(runner.suite, new RegExp(only.join('|')))
      send('start')
    })
    runner.on('test', (test) => send('running', { name: test.fullTitle() }))
    runner.on('pass', (test) => report(test, 'passed'))
    runner.on('pending', (test) => report(test, 'skipped'))
    runner.on('fail', (test, error) => {
      // In parallel mode, a file that does not compile fails the run as a stray exception does.
      const stack = String(error?.stack)
      if (test.type === 'test') report(test, 'failed', describe(error))
      else if (!test.type && /^SyntaxError/m.test(stack)) send('load-error', { message: stack })
      else send('error', { message: `${test.fullTitle()}: ${describe(error)}` })
    })
    runner.on('end', () => send('end'))
  }
}
