//! One tiny project in each runner's language. In each, `add` is tested and `spare` is not, one
//! test has an awkward name, and one that passes prints `retrying`.

pub struct Sample {
    pub command: &'static str,
    /// The first is the code under test, with `a + b` and `a * 2` on lines of their own.
    pub files: &'static [(&'static str, &'static str)],
    /// The test of `add`. Its name is a prefix of the other test's, where the language allows.
    pub killer: &'static str,
}

const RUST: &[(&str, &str)] = &[
    (
        "src/lib.rs",
        "pub fn add(a: i32, b: i32) -> i32 {\n    a + b\n}\n\
         pub fn spare(a: i32) -> i32 {\n    a * 2\n}\n\
         #[test]\nfn adds() { assert_eq!(add(2, 3), 5); }\n\
         #[test]\nfn adds_nothing() { println!(\"retrying\"); }\n",
    ),
    (
        "Cargo.toml",
        "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[workspace]\n",
    ),
];

pub const CARGO: Sample = Sample { command: "cargo test --offline", files: RUST, killer: "adds" };

pub const NEXTEST: Sample = Sample { command: "cargo nextest run --no-fail-fast", ..CARGO };

const PYTHON: (&str, &str) =
    ("shop.py", "def add(a, b):\n    return a + b\n\ndef spare(a):\n    return a * 2\n");

pub const PYTEST: Sample = Sample {
    command: "pytest -q .",
    files: &[
        PYTHON,
        (
            "test_shop.py",
            "import pytest\nfrom shop import add\n\n\
             @pytest.mark.parametrize('label', ['2 - (3) $x'])\n\
             def test_adds(label):\n    assert add(2, 3) == 5\n\n\
             def test_adds_nothing():\n    print('retrying')\n",
        ),
    ],
    killer: "test_shop.py::test_adds[2 - (3) $x]",
};

pub const UNITTEST: Sample = Sample {
    command: "python3 -m unittest discover -v",
    files: &[
        PYTHON,
        (
            "test_shop.py",
            "import unittest\nfrom shop import add\n\nclass Shop(unittest.TestCase):\n    \
             def test_adds(self):\n        self.assertEqual(add(2, 3), 5)\n    \
             def test_adds_nothing(self):\n        print('retrying')\n",
        ),
    ],
    killer: "test_shop.Shop.test_adds",
};

pub const GO: Sample = Sample {
    command: "go test -vet=off ./...",
    files: &[
        (
            "shop.go",
            "package shop\nfunc Add(a, b int) int {\n\treturn a + b\n}\n\
             func Spare(a int) int {\n\treturn a * 2\n}\n",
        ),
        (
            "shop_test.go",
            "package shop\nimport \"testing\"\nfunc TestAdd(t *testing.T) {\n\
             t.Run(\"2+(3)\", func(t *testing.T) { if Add(2, 3) != 5 { t.Error(\"wrong\") } })\n\
             t.Run(\"2+(3) again\", func(t *testing.T) { t.Log(\"retrying\") })\n}\n",
        ),
        ("go.mod", "module shop\n\ngo 1.19\n"),
    ],
    killer: "TestAdd/2+(3)",
};

pub const EXUNIT: Sample = Sample {
    command: "mix test",
    files: &[
        (
            "lib/shop.ex",
            "defmodule Shop do\n  def add(a, b) do\n    a + b\n  end\n  \
             def spare(a) do\n    a * 2\n  end\nend\n",
        ),
        (
            "test/shop_test.exs",
            "defmodule ShopTest do\n  use ExUnit.Case\n  \
             test \"adds: 2 + (3)\", do: assert Shop.add(2, 3) == 5\n  \
             test \"adds: 2 + (3) again\", do: IO.puts(\"retrying\")\nend\n",
        ),
        ("test/test_helper.exs", "ExUnit.start()\n"),
        (
            "mix.exs",
            "defmodule Shop.MixProject do\n  use Mix.Project\n  \
             def project, do: [app: :shop, version: \"0.1.0\"]\nend\n",
        ),
    ],
    killer: "test adds: 2 + (3)",
};

const JAVASCRIPT: &[(&str, &str)] = &[
    (
        "shop.js",
        "exports.add = (a, b) => {\n  return a + b\n}\nexports.spare = (a) => {\n  return a * 2\n}\n",
    ),
    (
        "test/shop.test.js",
        "const { describe, it } = globalThis.it ? globalThis : require('node:test')\n\
         const { add } = require('../shop.js')\n\
         describe('cart', () => {\n  \
         it('adds $2 + (3)', () => require('node:assert').equal(add(2, 3), 5))\n  \
         it('adds $2 + (3) again', () => console.log('retrying'))\n})\n",
    ),
    ("package.json", "{}\n"),
];

pub const NODE: Sample =
    Sample { command: "node --test", files: JAVASCRIPT, killer: "adds $2 + (3)" };

pub const NODE_SPEC: Sample = Sample { command: "node --test --test-reporter=spec", ..NODE };

pub const JEST: Sample = Sample { command: "jest", killer: "cart adds $2 + (3)", ..NODE };

pub const VITEST: Sample = Sample { command: "vitest run --globals", ..JEST };

pub const MOCHA: Sample = Sample { command: "mocha", ..JEST };

pub const AVA: Sample = Sample {
    command: r#"NODE_PATH="$(dirname "$(command -v ava)")/../lib/node_modules" ava"#,
    files: &[
        JAVASCRIPT[0],
        (
            "test.js",
            "const test = require('ava')\nconst { add } = require('./shop.js')\n\
             test('adds $2 + (3)', (t) => t.is(add(2, 3), 5))\n\
             test('adds $2 + (3) again', (t) => { console.log('retrying'); t.pass() })\n",
        ),
        JAVASCRIPT[2],
    ],
    killer: "adds $2 + (3)",
};

pub const RSPEC: Sample = Sample {
    command: "rspec",
    files: &[
        ("lib/shop.rb", "def add(a, b)\n  a + b\nend\ndef spare(a)\n  a * 2\nend\n"),
        (
            "spec/shop_spec.rb",
            "require 'shop'\nRSpec.describe 'cart' do\n  \
             it('adds $2 + (3)') { expect(add(2, 3)).to eq(5) }\n  \
             it('talks') { puts 'retrying' }\nend\n",
        ),
    ],
    killer: "cart adds $2 + (3)",
};

pub const CTEST: Sample = Sample {
    command: "cmake -S . -B build > /dev/null && cmake --build build && ctest --test-dir build {args}",
    files: &[
        (
            "shop.c",
            "int add(int a, int b) {\n  return a + b;\n}\nint spare(int a) {\n  return a * 2;\n}\n\
             int main(void) { return add(2, 3) != 5; }\n",
        ),
        (
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.19)\nproject(shop C)\nenable_testing()\n\
             file(WRITE build/words retrying)\nadd_executable(shop shop.c)\nadd_test(NAME \"adds 2+(3)\" COMMAND shop)\n\
             add_test(NAME \"adds 2+(3) again\" COMMAND cat words)\n",
        ),
    ],
    killer: "adds 2+(3)",
};

pub const PROVE: Sample = Sample {
    command: "prove -l t",
    files: &[
        (
            "lib/Shop.pm",
            "sub a :prototype() { 2 }\nsub b :prototype() { 3 }\n\
             sub add {\n  a + b;\n}\nsub spare {\n  a * 2;\n}\n1;\n",
        ),
        ("t/adds.t", "use Test::More tests => 1;\nuse Shop;\nis(add(), 5);\n"),
        ("t/talks.t", "use Test::More tests => 1;\nnote('retrying');\npass;\n"),
    ],
    killer: "t/adds.t",
};
