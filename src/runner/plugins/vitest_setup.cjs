// Node loads this first in each of Vitest's workers. A setup file will not do: under jsdom, Vite
// serves no file from outside the project.
'use strict'

const WORKER = '__vitest_worker__'
const { repeat, order } = JSON.parse(process.env.TRUEKILL_PLUGIN ?? '{}')
const { defineProperty } = Object

/**
 * Vitest makes a test its worker's current one just before it reads how often to repeat it, and a
 * suite before it reads its tasks.
 * @param {any} worker
 */
function arrangeTasks(worker) {
  const reversed = new WeakSet()
  let { current } = worker
  defineProperty(worker, 'current', {
    configurable: true,
    get: () => current,
    set(task) {
      current = task
      if (repeat && task?.type === 'test' && !task.fails) task.repeats ||= repeat - 1
      if (order === 'reversed' && task?.tasks?.length && !reversed.has(task)) {
        reversed.add(task)
        task.tasks.reverse()
      }
    },
  })
}

if (process.env.VITEST) {
  require('./conditions.cjs').provoke(() => Reflect.get(globalThis, WORKER)?.current?.id)
  if (repeat || order === 'reversed') {
    Object.defineProperty = (target, name, property) => {
      if (name === WORKER && property.value) arrangeTasks(property.value)
      return defineProperty(target, name, property)
    }
  }
}
