// Serves requests from inside a Vitest worker. Vitest loops over the files to load, and over the
// loaded files to run. This runner adds to those lists as they are being read.

import { writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'

const require = createRequire(import.meta.url)
/** @type {typeof import('./channel.cjs')} */
const channel = require('./channel.cjs')
/** @type {typeof import('./session.cjs')} */
const { Session, describe, prunable } = require('./session.cjs')

const home = process.env.TRUEKILL_VITEST ?? ''
const load = (/** @type {string} */ path) => import(pathToFileURL(path).href)
const { vi, TestRunner } = await load(join(home, 'dist/index.js'))
const Base = TestRunner ?? (await load(join(home, 'dist/runners.js'))).VitestTestRunner
// Before Vitest 4 the list of files to load is out of reach, but what loads one is not.
const isOld = parseInt(require(join(home, 'package.json')).version) < 4
const { startTests } = isOld && (await load(createRequire(`${home}/`).resolve('@vitest/runner')))

const session = new Session()
const firstEnv = { ...process.env }

/** @type {(task: any) => any[]} */
const suitesOf = (task) => (task.tasks ? [task, ...task.tasks.flatMap(suitesOf)] : [])
/** @type {(task: any) => string} */
const fullName = ({ suite, name }) => (suite && !suite.filepath && suite.name ? `${fullName(suite)} > ${name}` : name)

/** Undoes what a test that failed half way may have left, which a new worker would not have. */
function tidy() {
  vi.useRealTimers()
  vi.unstubAllGlobals()
  vi.unstubAllEnvs()
  for (const name of Object.keys(process.env)) if (!(name in firstEnv)) delete process.env[name]
  Object.assign(process.env, firstEnv)
}

/**
 * Spares the calls to the main process that each run of a file makes, which cost more than most tests.
 * @param {any} workerState
 */
function spareCalls(workerState) {
  const { rpc } = workerState
  /** @type {(name: string) => (...args: unknown[]) => Promise<unknown>} */
  const remembering = (name) => {
    const answers = new Map()
    return async (...args) => {
      const key = JSON.stringify(args)
      return answers.get(key) ?? answers.set(key, await rpc[name](...args)).get(key)
    }
  }
  /** @type {Map<string | symbol, Function>} */
  const own = new Map()
  for (const name of ['resolveSnapshotPath', 'resolve']) own.set(name, remembering(name))
  for (const name of ['snapshotSaved', 'onAfterSuiteRun']) own.set(name, async () => {})
  workerState.rpc = new Proxy(rpc, { get: (_, name) => own.get(name) ?? rpc[name] })
}

export default class extends Base {
  /** @type {any[]} The list of loaded files that Vitest is running. */
  queue = []
  /** Lets Vitest go on with the file. */
  resume = () => {}
  /** @type {(() => void) | undefined} Says that it has run the file. */
  finish = undefined
  /** @type {string[]} */
  toLoad = []
  /** Tears down the fixtures that last as long as a worker, which Vitest keeps a list of. */
  endFixtures = async () => {}
  isLoading = false
  bails = false
  hasFailed = false

  /** @param {any} config */
  constructor(config) {
    super(config)
    if (!config.dangerouslyIgnoreUnhandledErrors) session.catchStrays(1)
    spareCalls(this.workerState)
  }

  /** @param {() => Promise<void>} listener */
  onCleanupWorkerContext(listener) {
    this.endFixtures = listener
    super.onCleanupWorkerContext(listener)
  }

  async onBeforeCollect() {
    // The main process need not hear of each task, and is not waited for.
    Object.assign(this, { onTaskUpdate: undefined, onCollectStart: Base.prototype.onCollectStart })
    Object.assign(this, { onCollected: (/** @type {any[]} */ files) => (this.queue = files) })
    this.config.includeTaskLocation = session.request.locates
    const store = this.config.snapshotOptions.snapshotEnvironment
    Object.assign(store, { saveSnapshotFile: async () => {}, removeSnapshotFile: async () => {} })
    if (session.freshness !== 'process') {
      tidy()
      await this.endFixtures().catch(() => {})
      const { mocker } = this.moduleRunner ?? this.__vitest_executor
      mocker.reset?.()
      // Vitest 1 keeps its mocks here.
      this.workerState.mockMap?.clear()
      const { moduleCache, evaluatedModules } = this.workerState
      const modules = evaluatedModules?.idToModuleMap ?? moduleCache
      for (const id of [...modules.keys()].filter((it) => it.startsWith('mock:'))) {
        if (evaluatedModules) evaluatedModules.invalidateModule(modules.get(id))
        else modules.delete(id)
      }
      vi.resetModules()
    }
    session.beginLoad()
  }

  /** @param {any} suite */
  async onBeforeRunSuite(suite) {
    if (suite === this.queue[0]) {
      const turn = new Promise((resolve) => (this.resume = () => resolve(undefined)))
      if (this.finish) this.finish()
      else void this.serve(suite)
      await turn
    }
    return super.onBeforeRunSuite(suite)
  }

  /** @param {any[]} files */
  async onAfterRunFiles(files) {
    await super.onAfterRunFiles(files)
    if (this.isLoading) return
    this.isLoading = true
    for (let path; (path = this.toLoad.pop()); ) {
      vi.resetConfig()
      vi.restoreAllMocks()
      this.workerState.filepath = path
      await startTests([path], this)
    }
  }

  /** @param {any} test */
  onBeforeRunTask(test) {
    if (this.bails && this.hasFailed) test.mode = 'skip'
    return super.onBeforeRunTask(test)
  }

  /** @param {any} test */
  onAfterRunTask(test) {
    this.hasFailed ||= test.result?.state === 'fail'
    return super.onAfterRunTask(test)
  }

  /** @param {any} file */
  async serve(file) {
    const { kind } = session.request.file ?? {}
    if (file.result?.state === 'fail') session.failLoad(file.result.errors?.[0])
    else await session.serve(this.contextOf(file))
    const { files } = this.workerState.ctx
    const wanted = session.request.file
    if (!wanted || wanted.kind !== kind || !session.canReload()) {
      writeFileSync(join(channel.folder, 'handed-over'), '')
    } else if (isOld) {
      this.toLoad.push(wanted.path)
    } else {
      files.push({ ...files[0], filepath: wanted.path })
    }
    Object.assign(file, { mode: 'skip', result: undefined })
    this.finish = undefined
    this.resume()
  }

  /**
   * @param {any} file
   * @returns {import('./session.cjs').Context}
   */
  contextOf(file) {
    const suites = suitesOf(file)
    const { tests, keep } = prunable(file, ['tasks'])
    const modes = new Map([...suites, ...tests].map((task) => [task, task.mode]))
    return {
      tests: tests.map((test) => ({ name: fullName(test), line: test.location?.line })),
      run: async (chosen, { bail }) => {
        keep(chosen)
        for (const task of [...suites, ...[...chosen].map((index) => tests[index])]) {
          Object.assign(task, { mode: modes.get(task), result: undefined, pending: undefined })
        }
        Object.assign(this, { bails: bail, hasFailed: false })
        this.queue.push(file)
        await new Promise((resolve) => {
          this.finish = () => resolve(undefined)
          this.resume()
        })
        const results = [...chosen].flatMap((index) => {
          const { state, errors } = tests[index].result ?? {}
          const failure = state === 'fail' ? describe(errors?.[0]) : undefined
          return state === 'pass' || state === 'fail' ? [{ index, failure }] : []
        })
        // The snapshots of the tests that were left out are not obsolete.
        const isPartial = chosen.size < tests.length
        const errors = suites.flatMap((suite) => suite.result?.errors ?? []).map(describe)
        return { results, errors: errors.filter((it) => !isPartial || !it.includes('Obsolete snapshots')) }
      },
    }
  }
}
