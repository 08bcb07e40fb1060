// Runs before each of Jest's test files.
'use strict'

const { expect } = /** @type {any} */ (globalThis)

require('./conditions.cjs').provoke(() => {
  const { testPath, currentTestName } = expect.getState()
  return `${require('path').relative(process.cwd(), testPath ?? '')} ${currentTestName}`
})
