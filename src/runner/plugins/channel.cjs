// Sends truekill the events of a run, between the runner's own output on stderr.
'use strict'

// Taken now, since tests may replace them.
const { writeSync } = require('fs')
const { stringify } = JSON

const FRAME = 4000
const LONGEST_TEXT = 8192

/** @param {Buffer} bytes */
function write(bytes) {
  while (bytes.length > 0) {
    try {
      bytes = bytes.subarray(writeSync(2, bytes))
    } catch (error) {
      if (/** @type {{code?: string}} */ (error).code !== 'EAGAIN') throw error
    }
  }
}

/**
 * Cuts a text, and replaces any half of a surrogate pair.
 * @param {string} _key
 * @param {unknown} value
 */
function sendable(_key, value) {
  return typeof value === 'string' ? Buffer.from(value.slice(0, LONGEST_TEXT)).toString() : value
}

/**
 * Writes one event, in frames that are short enough for a pipe to keep each whole.
 * @param {string} event
 * @param {object} [fields]
 */
function send(event, fields) {
  const data = Buffer.from(stringify({ event, ...fields }, sendable))
  for (let at = 0; at < data.length; at += FRAME) {
    const end = at + FRAME >= data.length ? '\n' : '\x1f'
    const piece = data.subarray(at, at + FRAME)
    write(Buffer.concat([Buffer.from('\x1etruekill:'), piece, Buffer.from(end)]))
  }
}

/**
 * What was thrown, which need not be an Error, and where.
 * @param {any} error
 * @returns {string}
 */
function describe(error) {
  if (typeof error?.message !== 'string') return require('util').inspect(error)
  const [frame = ''] = /\n {4}at .*/.exec(error.stack) ?? []
  return `${error.name ? `${error.name}: ` : ''}${error.message}${frame}`
}

// An exception that ends the runner after its last test is no linter's complaint.
process.on('uncaughtExceptionMonitor', (error) => {
  if (process.listenerCount('uncaughtException') === 0) send('error', { message: describe(error) })
})

module.exports = { send, describe }
