// Loads a test file again in the sandbox that Jest has made for it. A new sandbox takes ten times as
// long, since Jest's own code is loaded into each. This is done only where it comes to the same.
'use strict'

const NODES_TRACE_LIMIT = 10

/**
 * Notes the properties of a global object, of what it holds and of their prototypes.
 * @param {any} global
 * @returns {() => boolean} Whether they are all as they were.
 */
function watch(global) {
  const own = Object.getOwnPropertyDescriptors
  const held = Object.values(own(global)).map(({ value }) => value)
  const prototypes = held.filter((it) => typeof it === 'function').map((it) => it.prototype)
  const objects = new Set([global, global.process.env, ...held, ...prototypes].filter((it) => Object(it) === it))
  const keysOf = (/** @type {object} */ it) => Reflect.ownKeys(it).filter((key) => key !== 'TRUEKILL_SEED')
  const earlier = [...objects].map((object) => ({ object, keys: keysOf(object), was: own(object) }))
  /** @type {(object: any, key: any, was: PropertyDescriptor) => boolean} */
  const isSame = (object, key, was) => {
    const now = Object.getOwnPropertyDescriptor(object, key)
    // Jest takes each of Node's globals into the sandbox when it is first read.
    const wasRead = object === global && was.get && !now?.get && now?.value === Reflect.get(globalThis, key)
    return !!now && (wasRead || (Object.is(now.value, was.value) && now.get === was.get))
  }
  return () =>
    earlier.every(
      ({ object, keys, was }) =>
        keysOf(object).length === keys.length && keys.every((key) => isSame(object, key, Reflect.get(was, key))),
    )
}

/**
 * Notes what `jest.mock` and its kin have registered, which a reset of the modules leaves.
 * @param {any} runtime
 * @returns {(() => void) | undefined} Puts that back. Nothing, if this Jest keeps it elsewhere.
 */
function noteMocks(runtime) {
  const owner = runtime.mockState ?? runtime
  const copy = (/** @type {unknown} */ it) => (it instanceof Map ? new Map(it) : it instanceof Set ? new Set(it) : it)
  const fields = Object.entries(owner).filter(([name]) => owner !== runtime || /mock/i.test(name))
  const noted = fields.map(([name, value]) => /** @type {const} */ ([name, copy(value)]))
  if (!noted.some(([name, value]) => /explicit/i.test(name) && value instanceof Map)) return undefined
  return () => noted.forEach(([name, value]) => (owner[name] = copy(value)))
}

class Reloader {
  /** @type {string[]} The set-up files and the test file, as Jest has required them. */
  paths = []
  /** @type {unknown[]} The hooks that are Jest's own. */
  hooks = []
  isAsItWas = () => false
  /** @type {(() => void) | undefined} */
  restoreMocks = undefined

  /**
   * @param {{config: any, environment: any, runtime: any, testPath: string}} file
   * @param {{root?: any}} circus
   */
  constructor(file, circus) {
    const { config, environment, runtime, testPath } = (this.file = file)
    this.circus = circus
    this.wanted = [...config.setupFilesAfterEnv, testPath]
    this.require = runtime.requireModule.bind(runtime)
    // Another environment, an earlier set-up file or a fake clock has state that is out of sight.
    const hasFakeClock = config.fakeTimers?.enableGlobally || (config.timers ?? 'real') !== 'real'
    if (environment.constructor.name !== 'NodeEnvironment' || config.setupFiles.length > 0 || hasFakeClock) return
    runtime.requireModule = (/** @type {any[]} */ ...args) => {
      if (args.length > 1 || !this.wanted.includes(args[0])) return this.require(...args)
      if (this.paths.length === 0) {
        this.isAsItWas = watch(environment.global)
        this.restoreMocks = noteMocks(runtime)
        this.hooks = [...circus.root.rootDescribeBlock.hooks]
      }
      const exported = this.require(...args)
      // Jest may go on to call what a set-up file exports.
      if (typeof exported !== 'function') this.paths.push(args[0])
      return exported
    }
  }

  /** An ES module is not required but imported, and so is missing from `paths`. */
  isPossible() {
    return this.paths.length === this.wanted.length && !!this.restoreMocks
  }

  /** A spy may be on one of Node's modules, which all sandboxes share. Says whether there may have been any. */
  endSpies() {
    const { runtime, environment } = this.file
    if (environment.moduleMocker._spyState?.size === 0) return false
    runtime.restoreAllMocks()
    return true
  }

  /**
   * Says whether the file loaded. If not, a new sandbox will tell whether the mutant is to blame.
   * @param {() => void} onStart
   */
  reload(onStart) {
    if (!this.isAsItWas()) return false
    const [{ runtime, environment }, { root: state }] = [this.file, this.circus]
    const currentDescribeBlock = Object.assign(state.rootDescribeBlock, { children: [], hooks: [...this.hooks] })
    Object.assign(state, { currentDescribeBlock, hasStarted: false, hasFocusedTests: false, unhandledErrors: [] })
    // A test that was skipped stays the current one.
    state.currentlyRunningTest = null
    const { Error: errors } = environment.global
    const { stackTraceLimit } = errors
    try {
      this.restoreMocks?.()
      runtime.resetModules()
      runtime.enterTestCode?.()
      // Jest takes a stack trace for each test, ten times as deep as Node's.
      errors.stackTraceLimit = NODES_TRACE_LIMIT
      onStart()
      for (const path of this.paths) this.require(path)
    } catch {
      return false
    } finally {
      if (errors.stackTraceLimit === NODES_TRACE_LIMIT) errors.stackTraceLimit = stackTraceLimit
    }
    return state.unhandledErrors.length === 0 && currentDescribeBlock.children.length > 0
  }
}

module.exports = { Reloader }
