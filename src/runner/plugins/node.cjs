// A reporter for Node's own test runner that sends truekill the events of a run.
'use strict'

const { resolve } = require('path')
const { send, describe } = require('./channel.cjs')

/**
 * @typedef {{failureType?: string, cause?: unknown, exitCode?: number, signal?: string}} Failure
 * @typedef {{name: string, nesting: number, file?: string, message?: string, skip?: unknown,
 *   todo?: unknown, details?: {type?: string, error?: Failure}}} Data
 */

const LONGEST_STDERR = 8000

/**
 * @param {Data} data
 * @param {boolean} isParent
 */
function report({ name, skip, todo, details = {} }, isParent) {
  const { type, error } = details
  const failed = error !== undefined && !todo && !skip
  const message = failed ? describe(error.cause ?? error) : undefined
  const blameless = failed && error.failureType === 'subtestsFailed'
  if (blameless) return
  if (type === 'suite') {
    if (failed) send('error', { message: `${name}: ${message}` })
  } else {
    const status = failed ? 'failed' : skip || (todo && !error) ? 'skipped' : 'passed'
    send('test', { name, status, message, parent: isParent })
  }
}

/**
 * @param {AsyncIterable<{type: string, data: Data}>} events
 * @returns {AsyncGenerator<string>}
 */
module.exports = async function* (events) {
  send('start')
  /** @type {Map<string, string>} */
  const stderr = new Map()
  let nesting = 0
  let latestFile
  for await (const { type, data } of events) {
    const file = data.file && resolve(data.file)
    if (type === 'test:stderr' && file) {
      stderr.set(file, ((stderr.get(file) ?? '') + data.message).slice(-LONGEST_STDERR))
    } else if (type === 'test:pass' || type === 'test:fail') {
      const error = data.details?.error
      // A file is reported in place of its tests when it has none, or when its process fails.
      if (data.nesting > 0 || resolve(data.name) !== (file ?? data.name)) {
        report(data, nesting > data.nesting)
        latestFile = file
      } else if (error && (error.signal || latestFile === file)) {
        send('crash', { message: `${data.name} died` })
      } else if (error) {
        send('load-error', { file: data.name, message: stderr.get(file ?? '') })
      }
      nesting = data.nesting
    }
  }
  send('end')
  yield ''
}
