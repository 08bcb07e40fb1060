// A Jest reporter that sends truekill the events of a run.
'use strict'

const { relative } = require('path')
const { send } = require('./channel.cjs')

/**
 * @typedef {{fullName: string, status: string, failureMessages: string[], invocations?: number}} Test
 * @typedef {{testFilePath: string, testResults: Test[], testExecError?: object,
 *   failureMessage?: string}} FileResult
 */

const root = process.cwd()
const SETUP = require.resolve('./jest_setup.cjs')

module.exports = class {
  onRunStart() {
    send('start')
  }

  /** @param {{context: {config: {setupFilesAfterEnv: string[]}}}} test */
  onTestStart(test) {
    // The flag for setup files would replace the project's own.
    const files = test.context.config.setupFilesAfterEnv
    if (!files.includes(SETUP) && !Object.isFrozen(files)) files.unshift(SETUP)
  }

  /**
   * @param {unknown} _test
   * @param {FileResult} result
   */
  onTestResult(_test, result) {
    const file = relative(root, result.testFilePath)
    for (const test of result.testResults) {
      send('test', {
        file,
        name: test.fullName,
        status: ['passed', 'failed'].includes(test.status) ? test.status : 'skipped',
        message: test.failureMessages[0],
        retries: Math.max((test.invocations ?? 1) - 1, 0),
      })
    }
    if (result.testExecError) {
      const message = (result.failureMessage ?? '').replace(/^.*Test suite failed to run.*/, '')
      send(result.testResults.length > 0 ? 'error' : 'load-error', { file, message })
    }
  }

  onRunComplete() {
    send('end')
  }
}
