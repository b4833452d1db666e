using System;
using System.Collections.Generic;
using System.Linq;
using System.Security.Cryptography;
using System.Text.Json.Nodes;
using Mono.Cecil;

namespace Mutaflow;

/// <summary>
/// Describes an assembly as units: the assembly itself, each type, and each function.
/// model/footprints.py says what a unit's parts mean, and units.py reads this description.
/// </summary>
sealed class Units(Functions functions, Places places, Project project)
{
    /// <summary>It follows a type's name in the name of the unit of its static fields.</summary>
    public const string Statics = ", its statics";
    readonly JsonArray units = [];
    readonly List<string> scanned = [], marked = [];

    /// <summary>The number of each unit that has been described, by its name.</summary>
    public Dictionary<string, int> Numbers { get; } = [];

    /// <summary>Whether this attribute holds a version. Many builds take theirs from the commit.</summary>
    public static bool IsAVersion(TypeReference attribute) =>
        attribute.Name is "AssemblyInformationalVersionAttribute" or "AssemblyFileVersionAttribute";

    public JsonObject Describe()
    {
        var own = Add(functions.Assembly, "", []);
        foreach (var type in functions.Types) DescribeType(type);
        foreach (var function in functions.All) DescribeFunction(function);
        DescribeAssembly(own);
        var assembly = functions.Module.Assembly;
        var versions = assembly.CustomAttributes.Where(attribute => IsAVersion(attribute.AttributeType))
            .Select(attribute => $"{attribute.ConstructorArguments[0].Value}".Split('+')[0]);
        return new JsonObject
        {
            ["units"] = units,
            ["version"] = $"{assembly.Name.Version} {string.Join(" ", versions)}",
            ["marked"] = List(project.HoldsTests ? [] : marked.Select(Spelling.Hash)),
        };
    }

    void DescribeAssembly(JsonObject unit)
    {
        var (module, parts) = (functions.Module, new List<string>());
        foreach (var attribute in module.Assembly.CustomAttributes.Concat(module.CustomAttributes))
        {
            if (IsAVersion(attribute.AttributeType)) continue;
            // One that lists a type, as a compiled view's does, matters once that type runs.
            var listing = NewSpelling();
            var text = listing.Attribute(attribute);
            (listing.Named.Count > 0 && !project.HoldsTests ? scanned : parts).Add(text);
        }
        parts.AddRange(module.Resources.OfType<EmbeddedResource>().Select(
            resource => resource.Name + Convert.ToHexString(SHA256.HashData(resource.GetResourceData()))));
        parts.AddRange(module.ExportedTypes.Select(type => $"{type.FullName} {type.Scope.Name}"));
        var initialiser = InitialiserOf(module.GetType("<Module>"));
        unit["hash"] = Spelling.Hash($"{string.Join("\n", parts)} {initialiser.Count()}");
        unit["needs"] = List(initialiser);
        unit["members"] = List(scanned.Select(Spelling.Hash));
    }

    void DescribeType(TypeDefinition type)
    {
        // What `walked` names is needed too: a serialiser or a mapper would go there, and run nothing.
        var (name, walked, other) = (functions.NameOf(type), NewSpelling(), NewSpelling());
        var head = $"{walked.Type(type.BaseType)} {walked.Types(type.Interfaces.Select(each => each.InterfaceType))}"
            + $" {walked.Attributes(type)}";
        var shape = new List<string> { head, $"{(int)type.Attributes} {type.PackingSize} {type.ClassSize}", other.Generics(type) };
        var (members, order) = (new List<string>(), new List<string>());

        // A private constant is written into its users, and nothing else can see it.
        var statics = new List<string>();
        foreach (var field in type.Fields.Where(field => !(field.IsLiteral && field.IsPrivate) && !CompilerMade.IsOurs(field)))
        {
            var isWalked = !field.IsStatic && (field.IsPublic || field.CustomAttributes.Any(Spelling.MayBeScanned));
            var text = $"{(int)field.Attributes} {field.Offset} {field.Name} {(isWalked ? walked : other).Type(field.FieldType)}"
                + other.Constant(field) + walked.Attributes(field) + other.Nullability(field, field.FieldType, type);
            (field.IsStatic && !field.IsLiteral ? statics : shape).Add(text);
        }
        foreach (var property in type.Properties)
        {
            var spelling = property.HasThis ? walked : other;
            var text = $"{property.Name} {spelling.Type(property.PropertyType)} {property.SetMethod != null}"
                + spelling.Attributes(property) + other.Nullability(property, property.PropertyType, type);
            if (property.HasThis || property.CustomAttributes.Any(Spelling.MayBeScanned)) shape.Add(text);
        }
        var defaults = DefaultMethodsFor(type);
        foreach (var method in Functions.WrittenMethods(type))
        {
            var signature = $"{method.Name} {other.Signature(method)}";
            var declaration = $"{method.Name} {other.Declaration(method, Spelling.IsInspected(method))}";
            var isScanned = method.CustomAttributes.Any(Spelling.MayBeScanned);
            var overrides = method.HasOverrides || (method.IsVirtual && (!method.IsNewSlot || defaults.Contains(method.Name)));
            if (overrides || (method.IsConstructor && !method.IsStatic)) shape.Add(signature);
            if (project.HoldsTests && method.HasBody)
            {
                if (isScanned) order.Add(Spelling.Hash(signature));
                continue;
            }
            if (isScanned || !method.IsPrivate || !method.HasBody) members.Add(declaration);
            NoteAttributes(method, $"{name} {declaration}");
        }
        // A test class may come and go. A class that only carries attributes may set up any other.
        if (order.Count == 0) NoteAttributes(type, $"{name} {head}");

        // The initialisers of static fields run only for those who use one. A static constructor runs for all.
        var initialiser = InitialiserOf(type).ToList();
        if (statics.Count + initialiser.Count > 0)
        {
            var ofStatics = Add(name + Statics, Spelling.Hash($"{initialiser.Count}"), initialiser);
            ofStatics["members"] = List(statics.Select(Spelling.Hash));
        }
        var needs = walked.Named.Append(functions.Assembly).Concat(type.IsBeforeFieldInit ? [] : [name + Statics]);
        var unit = Add(name, Spelling.Hash(string.Join("\n", shape)), needs);
        unit["members"] = List(members.Select(Spelling.Hash));
        unit["order"] = List(order);
        if (!project.HoldsTests) unit["head"] = Spelling.Hash($"{name} {(int)(type.Attributes & ~TypeAttributes.BeforeFieldInit)} {head}");
        unit["file"] = places.Of(name).File;
    }

    /// <summary>A scan finds a declaration by its attributes, and runs nothing of it.</summary>
    void NoteAttributes(ICustomAttributeProvider owner, string declaration)
    {
        var types = owner.CustomAttributes.Where(Spelling.MayBeScanned).Select(attribute => attribute.AttributeType);
        if (types.Any()) scanned.Add(declaration);
        if (types.Any(NewSpelling().IsTheUsers)) marked.Add(declaration);
    }

    void DescribeFunction(Function function)
    {
        var (spelling, method) = (NewSpelling(), function.Outermost.Method);
        var body = new FunctionBody(function, spelling);
        var type = functions.NameOf(method.DeclaringType);
        var unit = Add(function.Name, body.Hash, spelling.Named.Append(type));
        var (file, line) = places.Of(function.Name, function.Outermost.Name, type);
        unit["file"] = file;
        unit["line"] = line;
        unit["mutants"] = new JsonArray(body.Mutants.Select(id => (JsonNode)id).ToArray());
        unit["state"] = List(body.State.Concat(FixturesOf(function)));
        unit["assigns"] = List(method.IsConstructor && method.IsStatic && function.Outer == null ? [] : body.Assigns);
        unit["uses_statics"] = List(body.UsesStatics);
        unit["sets_statics"] = List(body.SetsStatics);
        unit["calls"] = List(body.Calls);
        unit["passes_its_line"] = body.PassesItsLine;
        unit["reads_versions"] = body.ReadsVersions;
        unit["takes_an_assembly"] = body.TakesAnAssembly;
        unit["lists_declarations"] = body.ListsDeclarations;
        unit["lists_methods"] = body.ListsMethods;
        unit["runs_what_it_finds"] = body.RunsWhatItFinds;
        unit["is_marked"] = project.HoldsTests && function.Outer == null && method.CustomAttributes.Any(Spelling.MayBeScanned);
        unit["is_static"] = method.IsStatic;
    }

    /// <summary>
    /// The fixtures that a test framework may hand to a test class. One that is the class's own is shared only by its tests.
    /// It is left out if it has a base, as an application's factory does, or each kill would rest on all the earlier requests.
    /// </summary>
    IEnumerable<string> FixturesOf(Function function)
    {
        if (!project.HoldsTests || !function.Method.IsConstructor || !MayBeATestClass(function.Method.DeclaringType)) return [];
        var spelling = NewSpelling();
        var owned = function.Method.DeclaringType.Interfaces.Select(each => each.InterfaceType)
            .OfType<GenericInstanceType>().SelectMany(generic => generic.GenericArguments).Select(spelling.Type).ToList();
        var fixtures = function.Method.Parameters.Select(parameter => parameter.ParameterType).Where(spelling.IsTheUsers).ToList();
        var plain = fixtures.Where(fixture => fixture.Resolve()?.BaseType?.FullName == "System.Object").Select(spelling.Type);
        var testClass = functions.NameOf(function.Method.DeclaringType);
        return fixtures.Select(spelling.Type).Except(owned).Concat(plain.Intersect(owned).Select(fixture => $"{fixture} of {testClass}"));
    }

    static bool MayBeATestClass(TypeDefinition type) =>
        type.BaseType?.FullName is not (null or "System.Object" or "System.ValueType")
        || type.Methods.Any(method => method.CustomAttributes.Any(Spelling.MayBeScanned));

    /// <summary>The names of the methods to which a type's interfaces give a body. To implement one overrides that.</summary>
    HashSet<string> DefaultMethodsFor(TypeDefinition type)
    {
        var interfaces = type.Interfaces.Select(each => each.InterfaceType).Where(NewSpelling().IsTheUsers);
        var methods = interfaces.SelectMany(each => each.Resolve()?.Methods ?? []);
        return methods.Where(method => method.HasBody).Select(method => method.Name).ToHashSet();
    }

    IEnumerable<string> InitialiserOf(TypeDefinition type) =>
        type.Methods.Where(method => method.IsConstructor && method.IsStatic).Select(method => functions.Of(method)?.Name).OfType<string>();

    JsonObject Add(string name, string hash, IEnumerable<string> needs)
    {
        var unit = new JsonObject { ["name"] = name, ["hash"] = hash, ["needs"] = List(needs.Distinct()) };
        Numbers[name] = units.Count;
        units.Add(unit);
        return unit;
    }

    Spelling NewSpelling() => new(functions, project);

    static JsonArray List(IEnumerable<string> texts) => new(texts.Select(text => (JsonNode?)text).ToArray());
}
