"""What a replacement may bring into JavaScript, and what it may not go near."""

from mutaflow.extras.llm_mutants.dialects import Vocabulary, swaps, words

DROPPED_CALLS = words("charAt filter reverse slice sort substr substring trim")
"""StrykerJS replaces such a call with its receiver."""

VOCABULARY = Vocabulary(
    forms=words(
        """ExpressionStatement ReturnStatement IfStatement WhileStatement BlockStatement BreakStatement
        ContinueStatement EmptyStatement ThrowStatement VariableDeclaration VariableDeclarator ArrowFunctionExpression
        TemplateLiteral ObjectProperty SpreadElement ParenthesizedExpression TSTypeAnnotation"""
    ),
    globals=words(
        """Array BigInt Boolean Date Error Infinity JSON Map Math NaN Number Object Promise RangeError Set String
        SyntaxError TypeError WeakMap WeakSet decodeURI decodeURIComponent encodeURI encodeURIComponent isFinite isNaN
        parseFloat parseInt structuredClone"""
    ),
    members=words(
        """at charAt charCodeAt codePointAt concat endsWith includes indexOf lastIndexOf localeCompare match matchAll
        normalize padEnd padStart repeat replace replaceAll search slice split startsWith substr substring toLowerCase
        toUpperCase toLocaleLowerCase toLocaleUpperCase trim trimEnd trimStart toString valueOf toFixed toPrecision test
        length size every fill filter find findIndex findLast findLastIndex flat flatMap forEach join map pop push
        reduce reduceRight reverse shift some sort splice toReversed toSorted unshift entries keys values fromEntries
        hasOwn hasOwnProperty is isArray from of add clear delete get has set abs ceil floor max min pow round sign sqrt
        trunc exp log log2 log10 sin cos tan hypot isFinite isInteger isNaN isSafeInteger parseFloat parseInt parse
        stringify all allSettled any race reject resolve then catch finally getTime getDate getDay getMonth getFullYear
        getHours getMinutes getSeconds getMilliseconds getUTCDate getUTCDay getUTCMonth getUTCFullYear getUTCHours
        getUTCMinutes toISOString toDateString now EPSILON PI MAX_VALUE MIN_VALUE MAX_SAFE_INTEGER MIN_SAFE_INTEGER"""
    ),
    powerful=words(
        """eval Function require import import.meta process global globalThis window Reflect Proxy WebAssembly fetch
        XMLHttpRequest WebSocket EventSource Worker SharedWorker importScripts navigator Deno Bun createRequire
        getBuiltinModule mainModule execSync execFile execFileSync spawn spawnSync readFile readFileSync writeFile
        writeFileSync appendFile appendFileSync rm rmSync rmdir rmdirSync unlink unlinkSync sendBeacon"""
    ),
    powerful_modules=words(
        """child_process cluster dgram dns fs http http2 https inspector module net os process repl sqlite tls v8 vm
        wasi worker_threads axios cross-fetch cross-spawn del execa fs-extra got graceful-fs ky node-fetch ofetch rimraf
        shelljs superagent tinyexec undici ws zx"""
    ),
    barred=words(
        """constructor prototype __proto__ __defineGetter__ __defineSetter__ __lookupGetter__ __lookupSetter__ call
        apply bind caller callee arguments module self getPrototypeOf setPrototypeOf defineProperty defineProperties
        getOwnPropertyDescriptor getOwnPropertyDescriptors prepareStackTrace ownerDocument defaultView innerHTML"""
    ),
    index_reads_members=True,
    operator_swaps=swaps(
        """+ -, - +, * /, / *, % *, < <=, < >=, <= <, <= >, > >=, > <=, >= >, >= <, == !=, != ==, === !==, !== ===,
        && ||, || &&, ?? &&, += -=, -= +=, *= /=, /= *=, %= *=, <<= >>=, >>= <<=, &= |=, |= &=, &&= ||=, ||= &&=,
        ??= &&=, +x -x, -x +x, ++x --x, --x ++x, x++ x--, x-- x++"""
    ),
    method_swaps=swaps(
        """endsWith startsWith, startsWith endsWith, every some, some every, min max, max min, trimEnd trimStart,
        trimStart trimEnd, toLowerCase toUpperCase, toUpperCase toLowerCase, toLocaleLowerCase toLocaleUpperCase,
        toLocaleUpperCase toLocaleLowerCase, setDate setTime, setTime setDate, setFullYear setMonth,
        setMonth setFullYear, setHours setMinutes, setMinutes setHours, setSeconds setMilliseconds,
        setMilliseconds setSeconds"""
    ),
)
