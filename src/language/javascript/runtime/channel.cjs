// The files by which a job's processes hear from truekill and answer it. `../server.rs` is the other end.
'use strict'

// Taken now, since tests may replace them.
const { openSync, readSync, writeSync, readFileSync, writeFileSync } = require('fs')
const { parse, stringify } = JSON

/**
 * @typedef {{index: number, name: string}} Choice
 * @typedef {{path: string, project: string, kind: string}} TestFile
 * @typedef {object} Request
 * @property {TestFile | null} file With none, the test files are to be listed.
 * @property {'warm' | 'modules' | 'process'} freshness What must be new.
 * @property {boolean} mayReload Whether modules may be loaded again in a process that has run tests.
 * @property {Choice | null} only
 * @property {boolean} withEarlier The tests before `only` run too.
 * @property {Choice[]} except
 * @property {number} count How many tests the file has with no mutant.
 * @property {boolean} bail
 * @property {boolean} locates The tests' lines are wanted.
 * @property {boolean} countsLoad What loading reaches and costs is part of the run.
 * @property {number} mutant Or -1.
 * @property {number} condition The id under which the mutant's condition is tallied, or -1.
 * @property {boolean} records
 * @property {number} loops
 * @property {number} loopingMicros
 * @property {string} seed
 * @property {string | null} tmpdir The tests' own. The runner's caches go elsewhere.
 */

const folder = process.env.TRUEKILL_CHANNEL ?? ''

/** @returns {Request} */
function current() {
  const text = readFileSync(`${folder}/request`, 'utf8')
  return parse(text.slice(0, text.indexOf('\n')))
}

/** @type {Record<string, number>} */
const descriptors = {}

/**
 * @param {string} name
 * @param {string} flags
 */
function opened(name, flags) {
  return (descriptors[name] ??= openSync(`${folder}/${name}`, flags))
}

/** Waits for the next request. It blocks, so nothing that a test has left runs meanwhile. */
function next() {
  for (;;) {
    try {
      if (readSync(opened('bell', 'r'), Buffer.alloc(1)) > 0) return current()
      process.kill(process.pid, 'SIGKILL')
    } catch (error) {
      if (/** @type {{code?: string}} */ (error).code !== 'EINTR') throw error
    }
  }
}

/**
 * Replaces any half of a surrogate pair.
 * @param {string} _key
 * @param {unknown} value
 */
function sendable(_key, value) {
  return typeof value === 'string' ? Buffer.from(value).toString() : value
}

/** @param {object | string} message */
function reply(message) {
  writeFileSync(opened('replies', 'a'), `${stringify(message, sendable)}\n`)
}

/**
 * Adds a line to one of the files that truekill reads after a run.
 * @param {'reached' | 'outside' | 'invocations'} name
 * @param {unknown} value
 */
function note(name, value) {
  writeSync(opened(name, 'a'), `${stringify(value)}\n`)
}

module.exports = { folder, current, next, reply, note }
