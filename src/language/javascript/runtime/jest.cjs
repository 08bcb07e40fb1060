// Serves requests from inside Jest, in place of its run of all files. Jest's own runner loads a file
// in a sandbox, which then waits until that file is wanted again.
'use strict'

const channel = require('./channel.cjs')
const whenLoaded = require('./hook.cjs')
const { Reloader } = require('./jest-sandbox.cjs')
const { Session, describe, retire, prunable } = require('./session.cjs')

/** @type {InstanceType<typeof Session>} */
let session
/** The path of jest-circus, which runs the tests of a file. */
let circusPath = ''
let isLoaded = false
/** @type {(resume: (isWanted: boolean) => void) => void} Takes a sandbox that has begun to wait. */
let onWait = () => {}

/** The most sandboxes that wait in one process. */
const MOST_WAITING = 8

/** @type {(test: any) => string} */
const fullName = ({ parent, name }) => (parent.parent ? `${fullName(parent)} ${name}` : name)

/**
 * @param {any} circus Its state.
 * @param {() => Promise<any>} runAll
 * @param {any} snapshots
 * @param {any} environment
 * @returns {import('./session.cjs').Context}
 */
function contextOf(circus, runAll, snapshots, environment) {
  const { tests, keep } = prunable(circus.root.rootDescribeBlock, ['children'])
  const modes = tests.map((test) => test.mode)
  const indices = new Map(tests.map((test, index) => [test, index]))
  return {
    tests: tests.map((test) => ({ name: fullName(test) })),
    async run(chosen, { bail, seed }) {
      keep(chosen)
      for (const index of chosen) {
        const anew = { errors: [], retryReasons: [], invocations: 0, status: null, seenDone: false }
        Object.assign(tests[index], anew, { mode: modes[index], numPassingAsserts: 0 })
      }
      Object.assign(circus.root, { unhandledErrors: [] })
      environment.global.process.env.TRUEKILL_SEED = seed
      snapshots.clear()
      /** @type {Map<number, import('./session.cjs').Result>} */
      const results = new Map()
      circus.onDone = (/** @type {any} */ test) => {
        const index = indices.get(test) ?? -1
        const [error] = test.errors.flat().filter(Boolean)
        results.set(index, { index, failure: test.errors.length > 0 ? describe(error) : undefined })
      }
      circus.onStart = (/** @type {any} */ test) => {
        const isOver = bail && test.invocations <= 1 && [...results.values()].some((it) => it.failure)
        if (isOver) test.mode = 'skip'
      }
      const { testExecError } = await runAll()
      // The end of each run adds again the listeners that Jest found before the first.
      session.catchStrays(0)
      const errors = testExecError ? [describe(testExecError.stack)] : []
      return { results: [...results.values()], errors }
    },
  }
}

/**
 * Jest calls this as the `testRunner` of each file.
 * @param {any[]} args
 */
module.exports = function runFile(...args) {
  const [, config, environment, runtime, testPath] = args
  /** @type {any} */
  const circus = {}
  const reloader = new Reloader({ config, environment, runtime, testPath }, circus)
  // Only messages are read, and each sandbox would parse a file's map for its first stack trace.
  runtime.getSourceMaps = () => new Map()
  const { handleTestEvent } = environment
  environment.handleTestEvent = (/** @type {any} */ event, /** @type {any} */ state) => {
    circus.root = state
    if (event.name === 'test_start') circus.onStart(event.test)
    if (event.name === 'test_done') circus.onDone(event.test)
    return handleTestEvent?.call(environment, event, state)
  }
  const requireInternal = runtime.requireInternalModule.bind(runtime)
  runtime.requireInternalModule = (/** @type {string[]} */ ...paths) => {
    const adapter = requireInternal(...paths)
    if (paths.length > 1 || !/jestAdapterInit(\.js)?$/.test(paths[0])) return adapter
    return {
      ...adapter,
      initialize: async (/** @type {any} */ options) => {
        const initialized = await adapter.initialize(options)
        circus.snapshots = initialized.snapshotState
        return initialized
      },
      runAndTransformResultsToJestFormat: async (/** @type {any} */ options) => {
        const runAll = () => adapter.runAndTransformResultsToJestFormat(options)
        isLoaded = true
        const serve = () => session.serve(contextOf(circus, runAll, circus.snapshots, environment))
        let loaded = await serve()
        while (reloader.isPossible()) {
          const hadSpies = reloader.endSpies()
          if (!(await new Promise(onWait))) break
          if (!hadSpies && session.fits(loaded)) await session.resume(loaded)
          else if (reloader.reload(() => session.beginLoad())) loaded = await serve()
          else break
        }
        // Returning would save the snapshots.
        throw Object.assign(new Error('served'), { stack: '' })
      },
    }
  }
  const adapter = require(circusPath)
  return (adapter.default ?? adapter)(...args)
}

/** @type {(test: any) => import('./channel.cjs').TestFile} */
const fileOf = ({ path, context }) => ({ path, project: context.config.id ?? context.config.name, kind: '' })

/**
 * @param {any} original The runner that Jest has made.
 * @param {Function} runTests
 * @param {any[]} tests
 */
async function serve(original, runTests, tests) {
  if (tests.some((test) => !test.context.config.testRunner.includes('jest-circus'))) {
    channel.reply({ unsupported: 'Jest is set to run tests by something other than jest-circus' })
  }
  if (!channel.current().file) {
    channel.reply({ files: tests.map(fileOf) })
    channel.next()
  }
  session = new Session()
  session.catchStrays(0)
  const settings = { ...original._globalConfig, collectCoverage: false, verbose: true }
  const runner = new original.constructor(settings, original._context)
  /** @type {unknown} */
  let failure
  runner.on('test-file-failure', (/** @type {unknown[]} */ [, error]) => (failure = error))
  const contexts = new Map()
  const watcher = { isInterrupted: () => false }
  /** @type {Map<unknown, {resume: (isWanted: boolean) => void, ended: Promise<void>}>} Oldest first. */
  const waiting = new Map()
  /** @param {any} test */
  const load = async (test) => {
    for (const [oldest, { resume, ended }] of [...waiting].slice(0, 1 - MOST_WAITING)) {
      waiting.delete(oldest)
      resume(false)
      await ended
    }
    const { config } = test.context
    if (!contexts.has(config)) {
      contexts.set(config, { ...test.context, config: { ...config, testRunner: __filename } })
    }
    circusPath = config.testRunner
    isLoaded = false
    session.beginLoad()
    // Jest 27 takes three callbacks before the options.
    const options = [...Array(runTests.length - 3), { serial: true }]
    await runTests.call(runner, [{ ...test, context: contexts.get(config) }], watcher, ...options)
  }
  for (;;) {
    const { path, project } = session.request.file ?? {}
    const test = tests.find((it) => it.path === path && fileOf(it).project === project)
    const waits = new Promise((resolve) => (onWait = resolve))
    const kept = waiting.get(test)
    waiting.delete(test)
    kept?.resume(true)
    const ended = kept?.ended ?? load(test)
    const resume = await Promise.race([waits, ended])
    if (resume) waiting.set(test, { resume, ended })
    // A sandbox that could not load its file again has left the request to a new one.
    if (!kept && !isLoaded) session.failLoad(failure)
    if (!session.canReload()) retire()
  }
}

whenLoaded(/\/jest-runner\/build\/index\.js$/, (exports) => {
  const { prototype } = exports.default ?? exports
  const { runTests } = prototype
  prototype.runTests = function (/** @type {any[]} */ tests) {
    return serve(this, runTests, tests)
  }
})
