// Every Node process and thread of a job starts here, by `--require` in NODE_OPTIONS.
'use strict'

const childProcess = require('child_process')
const { syncBuiltinESMExports } = require('module')
const { isMainThread } = require('worker_threads')
const channel = require('./channel.cjs')
const switches = require('./switches.cjs')

const role = process.env.TRUEKILL_ROLE

/**
 * A child that is given an environment of its own gets the switches all the same.
 * @param {NodeJS.ProcessEnv} env
 */
function withSwitches(env) {
  const own = env.NODE_OPTIONS ?? ''
  const ours = `--require ${JSON.stringify(__filename)}`
  const NODE_OPTIONS = own.includes(__filename) ? own : `${ours} ${own}`
  const isOutside = ['outside', 'discover'].includes(process.env.TRUEKILL_ROLE ?? '')
  const TRUEKILL_ROLE = isOutside ? process.env.TRUEKILL_ROLE : env.TRUEKILL_ROLE
  // A package manager may put a `node` of its own before the one that keeps NODE_OPTIONS.
  const { TRUEKILL_SHIMS } = env
  const PATH = TRUEKILL_SHIMS && env.PATH ? `${TRUEKILL_SHIMS}:${env.PATH}` : env.PATH
  return { ...env, NODE_OPTIONS, PATH, TRUEKILL_CHANNEL: channel.folder, TRUEKILL_ROLE }
}

function followChildren() {
  /** @type {any} */
  const launchers = childProcess
  const { spawn } = launchers.ChildProcess.prototype
  launchers.ChildProcess.prototype.spawn = function (/** @type {{envPairs?: string[]}} */ options) {
    const pairs = options.envPairs?.map((pair) => pair.split(/=(.*)/s, 2))
    const env = pairs && Object.entries(withSwitches(Object.fromEntries(pairs)))
    options.envPairs = env?.filter(([, value]) => value !== undefined).map((it) => it.join('='))
    return spawn.call(this, options)
  }
  for (const name of ['spawnSync', 'execSync', 'execFileSync']) {
    const launch = launchers[name]
    launchers[name] = (/** @type {any[]} */ ...args) =>
      launch(...args.map((arg) => (arg?.env ? { ...arg, env: withSwitches(arg.env) } : arg)))
  }
}

switches.install()
followChildren()
syncBuiltinESMExports()

if (role === undefined || (!isMainThread && ['mocha', 'node'].includes(role))) {
  // A test has started this.
  const { mutant, records } = channel.current()
  switches.set({ mutant, records })
  switches.state.onReach = (id) => channel.note('reached', id)
} else {
  // What runs here until a session begins is no part of any test, and cannot be run again.
  switches.set({ mutant: -1, records: true })
  switches.state.onReach = (id) => channel.note('outside', id)
  if (role !== 'discover') process.env.TRUEKILL_ROLE = 'outside'
  if (isMainThread && role !== 'outside') require(`./${role}.cjs`)
}
