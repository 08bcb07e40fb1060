// Acting on a package as soon as something has loaded it.
'use strict'

/** @type {any} */
const Module = require('module')

/**
 * @param {RegExp} file
 * @param {(exports: any) => void} act
 */
module.exports = function whenLoaded(file, act) {
  const { load } = Module.prototype
  Module.prototype.load = function (/** @type {string} */ filename) {
    load.call(this, filename)
    if (file.test(filename)) act(this.exports)
  }
}
