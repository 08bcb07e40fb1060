// A Vitest reporter that sends truekill the events of a run.

import { createRequire } from 'node:module'
import { relative } from 'node:path'

/** @type {typeof import('./channel.cjs')} */
const { send, describe } = createRequire(import.meta.url)('./channel.cjs')

/**
 * @typedef {{name: string, mode: string, filepath: string, tasks?: Task[],
 *   result?: {state: string, errors?: object[], retryCount?: number}}} Task
 */

const root = process.cwd()

/**
 * @param {Task} task A file, a suite or a test.
 * @param {string} file
 * @param {string[]} titles
 * @param {boolean} abandoned Whether a suite around it failed or was skipped as a whole.
 */
function report(task, file, titles, abandoned) {
  const { state = task.mode, errors = [], retryCount: retries } = task.result ?? {}
  const message = errors.length > 0 ? describe(errors[0]) : undefined
  const name = titles.join(' > ')
  if (task.tasks) {
    const unloaded = titles.length === 0 && task.tasks.length === 0
    if (message) send(unloaded ? 'load-error' : 'error', { file, message })
    const over = abandoned || message !== undefined || ['skip', 'todo'].includes(state)
    for (const child of task.tasks) report(child, file, [...titles, child.name], over)
  } else if (state === 'pass' || state === 'fail') {
    send('test', { file, name, status: `${state}ed`, message, retries })
  } else if (abandoned || state === 'skip' || state === 'todo') {
    send('test', { file, name, status: 'skipped' })
  } else {
    send('crash', { message: `${name} never reported` })
  }
}

export default class {
  ended = false

  onInit() {
    send('start')
  }

  /**
   * Vitest 3 and later call this.
   * @param {{task: Task}[]} modules
   * @param {object[]} errors
   */
  onTestRunEnd(modules, errors) {
    this.onFinished(
      modules.map((module) => module.task),
      errors,
    )
  }

  /**
   * Vitest 3 and earlier call this.
   * @param {Task[]} files
   * @param {object[]} errors
   */
  onFinished(files = [], errors = []) {
    if (this.ended) return
    this.ended = true
    for (const file of files) report(file, relative(root, file.filepath), [], false)
    for (const error of errors) send('error', { message: describe(error) })
    send('end')
  }
}
