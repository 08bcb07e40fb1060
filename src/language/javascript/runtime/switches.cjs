// `__tk`, which instrumented code asks whether a mutant is on. It also counts, to end endless loops.
'use strict'

const vm = require('vm')
const { cpuUsage } = process

/** The turns between two looks at the clock. */
const STRIDE = 32768

/** @typedef {[yes: number, no: number, order: number]} Outcomes */

let on = -1
let condition = -1
let records = false
let turns = 0
let nextLook = Infinity
let cpuLimit = 0

const state = {
  /** @type {Set<number>} */
  reached: new Set(),
  /** @type {Map<number, Outcomes>} */
  outcomes: new Map(),
  /** Whether the mutant that is on has been reached. */
  wasHit: false,
  looped: false,
  loadedModule: false,
  /** @type {Set<string>} Which of Node's own loaders, `cjs` and `esm`, hold instrumented code. */
  loaders: new Set(),
  /** @type {((id: number) => void) | undefined} */
  onReach: undefined,
}

function cpuMicros() {
  const { user, system } = cpuUsage()
  return user + system
}

function look() {
  state.looped ||= cpuMicros() >= cpuLimit
  if (state.looped) throw new RangeError('truekill: this loop does not end')
  nextLook = turns + STRIDE
}

/** @param {number} id */
function isOn(id) {
  if (++turns >= nextLook) look()
  if ((records || id === on) && !state.reached.has(id)) {
    state.reached.add(id)
    state.onReach?.(id)
  }
  return id === on && (state.wasHit = true)
}

/**
 * Tallies a condition's value, and returns it.
 * @param {number} id
 * @param {unknown} value
 */
isOn.saw = (id, value) => {
  if (id === condition || (records && on < 0)) {
    let tally = state.outcomes.get(id)
    if (!tally) state.outcomes.set(id, (tally = [0, 0, 0]))
    tally[value ? 0 : 1]++
    tally[2] = (tally[2] * 31 + (value ? 1 : 0)) >>> 0
  }
  return value
}

/** Each instrumented file ends by calling this. */
isOn.loaded = () => {
  state.loadedModule = true
  const { prepareStackTrace, stackTraceLimit } = Error
  Error.prepareStackTrace = (_error, frames) => frames[2]?.getFileName()
  Error.stackTraceLimit = 3
  const loader = /^node:internal\/modules\/(\w+)/.exec(String(new Error().stack))
  if (loader) state.loaders.add(loader[1])
  Object.assign(Error, { prepareStackTrace, stackTraceLimit })
}

/**
 * Sets the switches, and counts from zero.
 * @param {{mutant: number, condition?: number, records: boolean, loops?: number,
 *   loopingMicros?: number}} setting
 */
function set(setting) {
  on = setting.mutant
  condition = setting.condition ?? -1
  records = setting.records
  turns = 0
  nextLook = setting.loops ?? Infinity
  cpuLimit = cpuMicros() + (setting.loopingMicros ?? 0)
  const cleared = { wasHit: false, looped: false, loadedModule: false }
  Object.assign(state, cleared, { reached: new Set(), outcomes: new Map() })
}

/** @param {boolean} wanted */
function record(wanted) {
  records = wanted
}

/**
 * A constant of the global scope is no property of the global object, so no check for leaks finds
 * it, and a sandbox's interceptors do not slow it down.
 * @param {any} global
 * @param {(code: string) => unknown} run
 */
function declare(global, run) {
  if (run('typeof __tk') !== 'undefined') return
  global.__truekill = isOn
  run('const __tk = __truekill; delete this.__truekill')
}

/** Declares `__tk` here, and in each context that is made later, such as Jest's and jsdom's. */
function install() {
  declare(globalThis, vm.runInThisContext)
  const { createContext } = vm
  vm.createContext = (/** @type {any[]} */ ...args) => {
    const context = createContext(...args)
    if (Object.isExtensible(context)) declare(context, (code) => vm.runInContext(code, context))
    return context
  }
}

module.exports = { state, set, record, install, cpuMicros, turns: () => turns }
