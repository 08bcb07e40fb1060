// Answers truekill's requests inside a runner: when a test file must be loaded anew, which of its
// tests to run, and what they reached. Each runner's file supplies the loading and the running.
'use strict'

const { inspect } = require('util')
const channel = require('./channel.cjs')
const switches = require('./switches.cjs')

// Taken now, since tests may replace them.
const { setImmediate, setTimeout } = require('timers')
const { hrtime } = process
const now = hrtime.bigint

const LONGEST_MESSAGE = 2000
/** Runners keep some of every context alive. */
const LARGEST_GROWTH = 400 << 20

/**
 * @typedef {import('./channel.cjs').Request} Request
 * @typedef {{name: string, title?: string, file?: string, line?: number}} Test
 * @typedef {{index: number, failure?: string}} Result
 * @typedef {{results: Result[], errors: string[]}} Outcome
 * @typedef {{tests: Test[], run(chosen: Set<number>, request: Request): Promise<Outcome>}} Context
 * @typedef {object} Loaded A context, and what has had a part in its state.
 * @property {Context} context
 * @property {Request['file']} file
 * @property {number} stain The mutant that has had a part in the loaded modules, or -1.
 * @property {Set<number>} reachedByLoad
 * @property {ReturnType<typeof builtins>} builtins Those that the load has left alone.
 */

/**
 * What was thrown, which need not be an Error.
 * @param {any} error
 */
function describe(error) {
  const isError = typeof error?.message === 'string'
  const text = isError ? `${error.name ?? 'Error'}: ${error.message}` : error
  return (typeof text === 'string' ? text : inspect(text)).slice(0, LONGEST_MESSAGE)
}

/**
 * Tests are known by their places, since names may be random, unless the mutant has changed their
 * number. If the one that is wanted has gone, all run.
 * @param {Test[]} tests
 * @param {Request} request
 */
function choose(tests, { only, withEarlier, except, count }) {
  const all = tests.map((_, index) => index)
  /** @type {(choice: import('./channel.cjs').Choice, at: number) => boolean} */
  const is = ({ index, name }, at) => (tests.length === count ? at === index : tests[at].name === name)
  const wanted = only ? all.filter((at) => is(only, at)) : []
  const others = () => all.filter((at) => !except.some((choice) => is(choice, at)))
  const chosen = wanted.length === 0 ? others() : withEarlier ? all.slice(0, wanted[0] + 1) : wanted
  return { chosen: new Set(chosen), judged: new Set(wanted.length === 0 ? chosen : wanted) }
}

/** The built-in functions that tests most often replace by hand, such as `process.cwd`. */
function builtins() {
  return [globalThis, process, console, Date, Math].flatMap((owner) =>
    Object.entries(Object.getOwnPropertyDescriptors(owner))
      .filter(([, { value }]) => typeof value === 'function')
      .map(([name, { value }]) => ({ owner, name, value })),
  )
}

class Session {
  request = channel.current()
  /** How new the context is for the request at hand. */
  freshness = 'process'
  /** @type {string[]} */
  strayErrors = []
  /** @type {Record<string, (error: unknown) => void>} */
  listeners = {}
  start = { time: now(), cpu: 0 }
  firstSize = 0
  /** @type {ReturnType<typeof builtins>} As they were before the load. */
  builtins = []

  constructor() {
    switches.state.onReach = undefined
    delete process.env.TRUEKILL_ROLE
    if (this.request.tmpdir === null) delete process.env.TMPDIR
    else process.env.TMPDIR = this.request.tmpdir
  }

  /** @param {boolean} records */
  arm(records) {
    process.env.TRUEKILL_SEED = this.request.seed
    switches.set({ ...this.request, records })
    this.start = { time: now(), cpu: switches.cpuMicros() }
  }

  /** Comes before a test file is loaded. */
  beginLoad() {
    this.strayErrors = []
    this.builtins = builtins()
    this.arm(true)
  }

  /**
   * Serves requests with a file that has just been loaded, until one needs another context.
   * @param {Context} context
   * @returns {Promise<Loaded>}
   */
  async serve(context) {
    const { state } = switches
    const loaded = {
      context,
      file: this.request.file,
      stain: state.wasHit ? this.request.mutant : -1,
      reachedByLoad: new Set(state.reached),
      builtins: this.builtins.filter(({ owner, name, value }) => Reflect.get(owner, name) === value),
    }
    state.loadedModule = false
    if (this.request.countsLoad || state.looped) switches.record(this.request.records)
    else this.arm(this.request.records)
    await this.serveWhileItFits(loaded)
    return loaded
  }

  /**
   * Goes back to a context that `fits`.
   * @param {Loaded} loaded
   */
  resume(loaded) {
    this.freshness = 'warm'
    this.arm(this.request.records)
    return this.serveWhileItFits(loaded)
  }

  /**
   * Whether the request at hand can be served with no load.
   * @param {Loaded} loaded
   */
  fits({ file, stain, reachedByLoad }) {
    const { freshness, mutant, file: wanted } = this.request
    const isSame = wanted?.path === file?.path && wanted?.project === file?.project
    return freshness === 'warm' && isSame && (stain < 0 ? !reachedByLoad.has(mutant) : stain === mutant)
  }

  /** @param {Loaded} loaded */
  async serveWhileItFits(loaded) {
    const [{ state }, { context }] = [switches, loaded]
    channel.reply({ running: this.freshness })
    for (;;) {
      const { chosen, judged } = choose(context.tests, this.request)
      const { results, errors } = await context.run(chosen, this.request)
      await this.settle()
      // A test that has failed may not have got as far as putting them back.
      for (const { owner, name, value } of results.some((it) => it.failure !== undefined) ? loaded.builtins : []) {
        if (Reflect.get(owner, name) !== value) Reflect.set(owner, name, value)
      }
      if (state.loadedModule && state.wasHit) loaded.stain = this.request.mutant
      this.answer(context.tests, { results: results.filter((it) => judged.has(it.index)), errors })
      this.request = channel.next()
      if (!this.fits(loaded)) return this.leaveContext()
      this.freshness = 'warm'
      this.arm(this.request.records)
    }
  }

  /** The request at hand needs a load, and truekill allows the time for that. */
  leaveContext() {
    channel.reply('loading')
    this.freshness = 'modules'
  }

  /**
   * Answers for a file that could not be loaded, and waits for the next request.
   * @param {unknown} error
   */
  failLoad(error) {
    this.answer([], { results: [], errors: [describe(error)] })
    this.request = channel.next()
    this.leaveContext()
  }

  /** Lets rejections that nothing handles come to light, and what a file's tests have queued run. */
  async settle() {
    if (this.request.countsLoad) await new Promise((resolve) => setTimeout(resolve, 1))
    await new Promise((resolve) => setImmediate(resolve))
  }

  /**
   * Whether the request at hand can be served by loading modules again in this process.
   * @param {string} [emptied] The one of Node's loaders whose cache the caller will empty.
   */
  canReload(emptied) {
    const size = process.memoryUsage.rss()
    this.firstSize ||= size
    const isAllowed = this.request.mayReload && this.request.freshness !== 'process'
    const isHeld = [...switches.state.loaders].some((loader) => loader !== emptied)
    return isAllowed && !isHeld && size < this.firstSize + LARGEST_GROWTH
  }

  /**
   * @param {Test[]} tests
   * @param {Outcome} outcome
   */
  answer(tests, { results, errors }) {
    const { state } = switches
    const ran = {
      freshness: this.freshness,
      count: tests.length,
      tests: results.map((result) => ({ ...tests[result.index], ...result })),
      errors: [...errors, ...this.strayErrors.splice(0)],
      reached: this.request.records ? [...state.reached] : [],
      outcomes: [...state.outcomes],
      wasHit: state.wasHit,
      looped: state.looped,
      loops: switches.turns(),
      micros: Number((now() - this.start.time) / 1000n),
      cpuMicros: switches.cpuMicros() - this.start.cpu,
    }
    switches.set({ mutant: -1, records: false })
    channel.reply({ ran })
  }

  /**
   * Counts as errors the exceptions and rejections for which no test has a listener.
   * @param {number} runners How many listeners the runner keeps for each.
   */
  catchStrays(runners) {
    for (const event of ['uncaughtException', 'unhandledRejection']) {
      /** @type {NodeJS.EventEmitter} */
      const emitter = process
      const listener = (this.listeners[event] ??= (error) => {
        if (emitter.listenerCount(event) <= runners + 1) this.strayErrors.push(describe(error))
      })
      while (emitter.listeners(event).includes(listener)) emitter.off(event, listener)
      emitter.on(event, listener)
    }
  }
}

/** Has truekill start another process for the request at hand. */
function retire() {
  channel.reply('retired')
  channel.next()
}

/**
 * Leaves in a tree of suites only the chosen tests, and the suites that lead to them.
 * @param {any} root
 * @param {string[]} keys The properties that list a suite's children.
 * @returns {{tests: any[], keep(chosen: Set<number>): void}}
 */
function prunable(root, keys) {
  /** @type {any[]} */
  const tests = []
  /** @type {(node: any) => (chosen: Set<number>) => boolean} */
  const visit = (node) => {
    if (!node[keys[0]]) {
      const index = tests.push(node) - 1
      return (chosen) => chosen.has(index)
    }
    /** @type {[any, (chosen: Set<number>) => boolean][][]} */
    const lists = keys.map((key) => node[key].map((/** @type {any} */ it) => [it, visit(it)]))
    return (chosen) => {
      const isWhole = chosen.size === tests.length
      keys.forEach((key, at) => {
        node[key] = lists[at].filter(([, keep]) => keep(chosen) || isWhole).map(([child]) => child)
      })
      return keys.some((key) => node[key].length > 0)
    }
  }
  return { tests, keep: visit(root) }
}

module.exports = { Session, describe, retire, prunable }
