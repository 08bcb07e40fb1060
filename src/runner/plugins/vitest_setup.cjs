// Node loads this first in each of Vitest's workers. A setup file will not do: under jsdom, Vite
// serves no file from outside the project.
'use strict'

const WORKER = '__vitest_worker__'
const { repeat } = JSON.parse(process.env.TRUEKILL_PLUGIN ?? '{}')
const { defineProperty } = Object

/**
 * Vitest makes a test its worker's current one just before it reads how often to repeat it.
 * @param {any} worker
 */
function repeatTests(worker) {
  let { current } = worker
  defineProperty(worker, 'current', {
    configurable: true,
    get: () => current,
    set(task) {
      current = task
      if (task?.type === 'test' && !task.fails) task.repeats ||= repeat - 1
    },
  })
}

if (process.env.VITEST) {
  require('./conditions.cjs').provoke(() => Reflect.get(globalThis, WORKER)?.current?.id)
  if (repeat) {
    Object.defineProperty = (target, name, property) => {
      if (name === WORKER && property.value) repeatTests(property.value)
      return defineProperty(target, name, property)
    }
  }
}
