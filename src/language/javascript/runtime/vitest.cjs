// A reporter that takes the place of Vitest's run of all files. It starts a worker for a request,
// and `vitest-runner.mjs` serves in that worker for as long as it can.
'use strict'

const { existsSync, readFileSync, realpathSync, rmSync } = require('fs')
const { dirname, join } = require('path')
const channel = require('./channel.cjs')

const POOLS = { forks: 'forks', threads: 'threads', vmForks: 'forks', vmThreads: 'threads' }

/** @type {(spec: any) => any} Before Vitest 2.1, a specification is a pair. */
const projectOf = (spec) => spec.project?.workspaceProject ?? spec.project ?? spec[0]
/** @type {(spec: any) => string} */
const poolOf = (spec) => spec.pool ?? projectOf(spec).config.pool

/**
 * @param {any} spec
 * @returns {import('./channel.cjs').TestFile}
 */
function fileOf(spec) {
  const [path, { config }] = [spec.moduleId ?? spec[1], projectOf(spec)]
  const project = `${config.root} ${config.name ?? ''}`
  // Files of one kind can share a worker.
  const dependsOnPath = config.environmentMatchGlobs?.length || config.poolMatchGlobs?.length
  const pragmas = readFileSync(path, 'utf8').match(/@(vitest|jest)-environment.*/g) ?? []
  return { path, project, kind: [project, dependsOnPath ? path : '', ...pragmas].join('\n') }
}

/** @param {any} spec */
function obstacle(spec) {
  const { config } = projectOf(spec)
  if (config.browser?.enabled) return 'Vitest runs tests in a browser'
  if (config.runner) return 'Vitest has a custom runner'
  return poolOf(spec) in POOLS ? undefined : `Vitest uses the pool ${poolOf(spec)}`
}

/**
 * @param {any} vitest
 * @param {Function} runFiles
 * @param {any[]} all
 */
async function serve(vitest, runFiles, all) {
  const isTypeTest = (/** @type {any} */ spec) =>
    poolOf(spec) === 'typescript' || /\.(test|spec)-d\.[cm]?tsx?$/.test(spec.moduleId ?? spec[1])
  const specs = all.filter((spec) => !isTypeTest(spec))
  const unsupported = specs.map(obstacle).find(Boolean)
  if (unsupported) channel.reply({ unsupported })
  const files = specs.map(fileOf)
  for (const spec of specs) {
    const { config } = projectOf(spec)
    const pool = POOLS[/** @type {keyof POOLS} */ (poolOf(spec))]
    const runner = join(__dirname, 'vitest-runner.mjs')
    if (spec.pool) spec.pool = pool
    Object.assign(config, { pool, runner, bail: 0, disableConsoleIntercept: true })
    config.fsModuleCache = false
    if (config.experimental) config.experimental.fsModuleCache = false
  }
  if (!channel.current().file) {
    channel.reply({ files })
    channel.next()
  }
  const handedOver = join(channel.folder, 'handed-over')
  do {
    rmSync(handedOver, { force: true })
    const { path, project } = channel.current().file ?? {}
    const spec = specs[files.findIndex((it) => it.path === path && it.project === project)]
    await runFiles.call(vitest, [spec], false)
  } while (existsSync(handedOver))
  // The worker has died.
  for (const error of vitest.state.getUnhandledErrors()) console.error(error)
  process.exit(1)
}

process.env.TRUEKILL_VITEST ??= dirname(realpathSync(process.argv[1]))

module.exports = class {
  /** @param {any} vitest */
  onInit(vitest) {
    const { runFiles } = vitest
    vitest.runFiles = (/** @type {any[]} */ specs) => serve(vitest, runFiles, specs)
  }
}
