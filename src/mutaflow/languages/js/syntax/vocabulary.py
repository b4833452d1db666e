"""Names that mean something to JavaScript, Node or a test runner."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SUITES = _words("describe suite context xdescribe fdescribe xcontext")
TESTS = _words("it test specify xit fit xtest xspecify bench")
EACH_HOOKS = _words("beforeEach setup")
HOOKS = EACH_HOOKS | _words("afterEach beforeAll afterAll before after aroundEach aroundAll teardown")
MODIFIERS = _words("each for only skip todo concurrent sequential shuffle fails failing skipIf runIf")
RUNNERS = _words("vitest @jest/globals mocha jasmine chai")
"""Importing one does nothing that the runner has not done already."""

HOISTED = _words("vi.mock vi.unmock vi.hoisted jest.mock jest.unmock")
LOADERS = _words("""
    require require.resolve module.require vi.mock vi.doMock vi.importActual vi.importMock jest.mock jest.doMock
    jest.requireActual jest.requireMock jest.createMockFromModule jest.unstable_mockModule proxyquire rewire esmock
""")
REFLECTING = _words("eval require.context import.meta.glob import.meta.globEager")
GLOBAL_OBJECTS = _words("globalThis global window self")

PURE_CALLS = _words("""
    Symbol Symbol.for Object.freeze Object.seal Object.create Map Set WeakMap WeakSet RegExp Error TextEncoder
    createRequire vi.fn jest.fn
""")
"""With plain arguments, these only make a value."""
PURE_OWNERS = _words("Math Number Symbol Object Array String JSON Reflect")
"""Reading one of their properties cannot throw."""
WRITING_CALLS = _words("""
    Object.assign Object.defineProperty Object.defineProperties Object.setPrototypeOf Reflect.set
    Reflect.defineProperty Reflect.deleteProperty
""")
"""They change their first argument."""
READING = _words("""
    at concat entries every filter find findIndex findLast flat flatMap forEach get has hasOwnProperty includes indexOf
    join keys lastIndexOf map reduce slice some toReversed toSorted toString values
    charAt charCodeAt endsWith match padEnd padStart repeat split startsWith substring toFixed toLowerCase toUpperCase
    trim debug error info log trace warn
""")
"""Methods that leave their receiver as it was."""

NODE_MODULES = _words("""
    assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain
    events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl stream
    string_decoder timers tls trace_events tty url util v8 vm wasi worker_threads zlib
""")
