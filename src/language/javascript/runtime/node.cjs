// Answers one request from a process of Node's own runner, which cannot run a test twice. The file is
// also that runner's reporter. truekill chooses the tests by options.
'use strict'

const { Session, describe } = require('./session.cjs')

const session = new Session()
session.beginLoad()

/** @type {import('./session.cjs').Test[]} */
const tests = []
/** @type {import('./session.cjs').Outcome} */
const outcome = { results: [], errors: [] }

process.on('exit', (code) => {
  // The runner sets the code in a listener of its own only when a test has failed.
  const isExplained = outcome.errors.length > 0 || outcome.results.some((it) => it.failure)
  if (code !== 0 && !isExplained) outcome.errors.push(`it exited with ${code}`)
  session.answer(tests, outcome)
})
process.on('uncaughtExceptionMonitor', (error) => {
  if (process.listenerCount('uncaughtException') === 0) outcome.errors.push(describe(error))
})

/**
 * @param {AsyncIterable<{type: string, data: any}>} events
 * @returns {AsyncGenerator<string>}
 */
module.exports = async function* (events) {
  /** @type {{test: import('./session.cjs').Test, failure?: string}[][]} By nesting. */
  const finished = []
  for await (const { type, data } of events) {
    if (type !== 'test:pass' && type !== 'test:fail') continue
    const { name, nesting, skip, todo, line, details } = data
    const inner = finished.splice(nesting + 1).flat()
    const error = type === 'test:fail' && !todo && !skip ? details.error : undefined
    const own = error && describe(error.cause ?? error)
    const level = (finished[nesting] ??= [])
    if (details.type === 'suite') {
      level.push(...inner)
      if (own && error.failureType !== 'subtestsFailed') outcome.errors.push(`${name}: ${own}`)
    } else if (!skip && !todo) {
      // A subtest is a part of its test.
      level.push({ test: { name, line }, failure: own && (inner.find((it) => it.failure)?.failure ?? own) })
    }
    for (const { test, failure } of nesting === 0 ? level.splice(0) : []) {
      outcome.results.push({ index: tests.push(test) - 1, failure })
    }
  }
  yield ''
}
