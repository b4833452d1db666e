"""The names of routes and callbacks, from each language's own parser."""

import pytest
from syntax import samples

from mutaflow.core.function_names import named_functions
from mutaflow.languages.dotnet import function_names as csharp
from mutaflow.languages.dotnet.syntax import parser
from mutaflow.languages.js import function_names as javascript
from mutaflow.languages.js import syntax
from mutaflow.model.program import Function
from mutaflow.model.text import Text
from mutaflow.syntax.tree import Source, parsed

# A line that starts a function ends in its name. One that "stands alone" has a `!` before that.
CSHARP = """
var app = Build();
app.MapGet("/", () => "hello"); //: !GET /
static class Todos {
    static void Map(IEndpointRouteBuilder routes) { //:
        var api = routes.MapGroup("api");
        var group = api.MapGroup("/todos/").WithTags("Todos");
        group.MapPut("/{id}", async (int id) => { //: !PUT /api/todos/{id}
            var rows = db.Where(todo => todo.Id == id);
            rows.ForEach(row => { row.Save(); }); //: !ForEach callback in PUT /api/todos/{id}
        });
        routes.MapGroup("/v2").MapDelete("", Remove).MapPost("/x", () => 1); //: !POST /v2/x
        options?.AddPolicy("admin", policy => policy.Require()); //: AddPolicy("admin") callback
        timer.Elapsed += (_, _) => { Tick(); }; //: Elapsed handler
        Action stop = () => { Stop(); }; //: stop
        int Twice(int n) { return 2 * n; } //: Twice
    }
    static void Other(RouteGroupBuilder group) { //:
        group.MapGet("/own", () => 1); //: !GET /own
    }
    int Size { get { return 1; } } //:
    int Small() => 1;
}
"""
JAVASCRIPT = """
app.use("/api", router);
router.put("/todos/:id", check(), wrap(async (request) => { //: !PUT /api/todos/:id
  const ids = rows.map((row) => row.id);
  rows.forEach((row) => { row.save(); }); //: !rows.forEach callback in PUT /api/todos/:id
}));
app.route("/books").get(list).post((request) => add(request)); //: !POST /books
server.route({ method: "delete", url: "/todos/:id", handler() { drop(); } }); //: !DELETE /todos/:id
cache.get("key", () => load()); //: cache.get("key") callback
export const total = (a: number) => a + 1; //:
export const Page = memo(() => { //:
  useEffect(() => { start(); }); //: useEffect callback
  function stop() { end(); } //: stop
  return <a onClick={() => stop()} />; //: onClick
});
process.on("SIGINT", function () { //: process.on("SIGINT") callback
  const close = () => { exit(); }; //: close in process.on("SIGINT") callback
});
const schema = refine({ check: (value) => value > 1 }); //: check
class Cart { add() { put(); } } //:
"""


def found_and_expected(code, functions, answer):
    tree = parsed(Text(code), answer)
    assert not tree.error
    found = {
        function.body.start.line: "!" * function.stands_alone + function.name
        for function in named_functions(tree.text, list(functions(tree.root)))
    }
    marked = enumerate((line.partition("//:") for line in code.splitlines()), 1)
    return found, {number: name.strip() for number, (_, mark, name) in marked if mark}


@pytest.mark.engine
def test_csharp_routes_have_the_prefixes_of_their_groups_and_callbacks_their_calls():
    [answer] = parser.dump([Source(Text(CSHARP), "")])
    found, expected = found_and_expected(CSHARP, csharp.functions, answer)
    assert found == expected


@pytest.mark.engine
def test_javascript_routes_are_found_through_wrappers_chains_and_options(tmp_path):
    [answer] = syntax.dump([Source(Text(JAVASCRIPT), ".tsx")], samples.install_babel(tmp_path, 7))
    found, expected = found_and_expected(JAVASCRIPT, javascript.functions, answer)
    assert found == expected


def test_a_label_is_joined_to_those_around_it_up_to_a_route():
    functions = [Function(0, 9), Function(1, 8, "a"), Function(2, 6, "GET /", True), Function(3, 4, "b")]
    functions.append(Function(6, 7, "c"))
    names = [function.name for function in named_functions(Text("x" * 10), functions)]
    assert names == ["", "a", "GET /", "b in GET /", "c in a"]
