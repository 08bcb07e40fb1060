// Seeds Math.random and sets the date, for the setup files of Jest and Vitest.
'use strict'

/** @type {{seed: number | null, date: number | null}} */
const { seed, date } = JSON.parse(process.env.TRUEKILL_PLUGIN ?? '{}')

/**
 * Each test draws from a stream of its own. So it gets the same numbers when it runs alone, and
 * tests that run side by side do not pick the same port or name.
 * @param {() => string | undefined} whose Names the test that is running, if one is.
 */
function seedRandom(whose) {
  /** @type {Map<string, number>} */
  const states = new Map()
  const { imul, random: unseeded } = Math
  /** @param {string} text */
  const hash = (text) => [...text].reduce((sum, c) => imul(sum ^ c.charCodeAt(0), 0x01000193), 1)
  /** @param {number} state */
  const mixed = (state) => {
    const once = imul(state ^ (state >>> 16), 0x85ebca6b)
    const twice = imul(once ^ (once >>> 13), 0xc2b2ae35)
    return (twice ^ (twice >>> 16)) >>> 0
  }
  Math.random = function random() {
    const key = whose()
    if (key === undefined) return unseeded()
    const state = (states.get(key) ?? hash(`${seed} ${key}`)) + 0x9e3779b9
    states.set(key, state | 0)
    return (mixed(state) * 2 ** 21 + (mixed(~state) >>> 11)) / 2 ** 53
  }
}

/** @param {number} seconds */
function setDate(seconds) {
  const Real = Date
  const offset = seconds * 1000 - Real.now()
  const realNow = Real.now
  Real.now = () => realNow() + offset
  globalThis.Date = new Proxy(Real, {
    apply: () => new Real(realNow() + offset).toString(),
    construct: (_, given, kind) =>
      Reflect.construct(Real, given.length > 0 ? given : [realNow() + offset], kind),
  })
  Real.prototype.constructor = globalThis.Date
}

/** @param {() => string | undefined} whose */
function provoke(whose) {
  // Without isolation, one context runs several files. A project's own generator stays too.
  if (!Math.random.toString().includes('[native code]')) return
  if (typeof seed === 'number') seedRandom(whose)
  if (typeof date === 'number') setDate(date)
}

module.exports = { provoke }
