// Serves requests from inside Mocha, in place of its one run. Mocha loads all files into one
// process. Only CommonJS can be loaded there again.
'use strict'

const { realpathSync } = require('fs')
const { createRequire } = require('module')
const { resolve } = require('path')
const { isModuleNamespaceObject } = require('util').types
const switches = require('./switches.cjs')
const { Session, describe, retire, prunable } = require('./session.cjs')

const script = realpathSync(process.argv[1])
const exported = createRequire(script)('mocha')
const Mocha = exported.default ?? exported
const { loadFilesAsync } = Mocha.prototype

// With options for Node, Mocha's program starts itself again, and that process is the one to serve.
const { TMPDIR } = process.env
const session = new Session()
const { spawn } = require('child_process')
/** @type {any} */
const childProcess = require('child_process')
childProcess.spawn = (/** @type {string} */ program, /** @type {any} */ args, /** @type {any} */ options) => {
  const isItself = program === process.execPath && /\/mocha\/lib\/cli\b/.test(String(args))
  const env = { ...process.env, TRUEKILL_ROLE: 'mocha', TMPDIR }
  return spawn(program, args, isItself ? { ...options, env } : options)
}
require('module').syncBuiltinESMExports()
session.beginLoad()

/**
 * @param {any} mocha
 * @returns {import('./session.cjs').Context}
 */
function contextOf(mocha) {
  const { tests, keep } = prunable(mocha.suite, ['tests', 'suites'])
  const indices = new Map(tests.map((test, index) => [test, index]))
  const pending = tests.map((test) => test.pending)
  return {
    tests: tests.map((test) => ({ name: test.fullTitle(), file: test.file })),
    async run(chosen, { bail, only }) {
      keep(chosen)
      /** @type {import('./session.cjs').Outcome} */
      const outcome = { results: [], errors: [] }
      mocha.reporter(function (/** @type {any} */ runner) {
        /** @type {(test: any) => number | undefined} */
        const indexOf = (test) => indices.get(test.retriedTest?.() ?? test)
        runner.on('pass', (/** @type {any} */ test) => outcome.results.push({ index: indexOf(test) ?? -1 }))
        runner.on('fail', (/** @type {any} */ test, /** @type {unknown} */ error) => {
          const index = indexOf(test)
          if (index === undefined) outcome.errors.push(`${test.title}: ${describe(error)}`)
          else outcome.results.push({ index, failure: describe(error) })
          if (bail) runner.abort()
        })
      })
      await new Promise((done) => mocha.run(done))
      tests.forEach((test, index) => (test.pending = pending[index]))
      // The plain run lasts until nothing is left to do, and may yet fail or hang.
      const lingers = !only && !mocha.options.exit && !outcome.results.some((it) => it.failure)
      if (lingers) await new Promise((done) => process.once('beforeExit', done))
      return outcome
    },
  }
}

Mocha.prototype.loadFilesAsync = async function (/** @type {unknown[]} */ ...args) {
  this.cleanReferencesAfterRun(false)
  // What `--require` has loaded is not loaded again.
  const [isPreloaded, preloaded] = [switches.state.loadedModule, new Set(Object.keys(require.cache))]
  const lists = Object.entries(this.suite).filter(([, value]) => Array.isArray(value))
  const empty = lists.map(([key, list]) => [key, [...list]])
  for (let load = () => loadFilesAsync.apply(this, args); ; load = async () => this.loadFiles()) {
    await load().then(
      () => session.serve(contextOf(this.lazyLoadFiles(true))),
      (/** @type {unknown} */ error) => session.failLoad(error),
    )
    const own = Object.keys(require.cache).filter((it) => !preloaded.has(it) && !/\/node_modules\/|\.node$/.test(it))
    const isCommonJs =
      this.files.every((/** @type {string} */ file) => resolve(file) in require.cache) &&
      !own.some((file) => isModuleNamespaceObject(require.cache[file]?.exports))
    if (isPreloaded || !isCommonJs || !session.canReload('cjs')) retire()
    for (const file of own) delete require.cache[file]
    for (const [key, list] of empty) this.suite[/** @type {string} */ (key)] = [...list]
    session.beginLoad()
  }
}
