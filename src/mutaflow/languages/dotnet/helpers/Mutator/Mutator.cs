using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.Json;
using System.Text.Json.Nodes;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.Extensions.Logging.Abstractions;
using Stryker.Utilities.Logging;

namespace Mutaflow;

/// <summary>
/// Makes a project's mutants and its instrumented DLL with stock Stryker's own classes. mutator.py asks it.
/// It leaves the two files that the command line would leave, and remembers the project for the next edit.
/// </summary>
public sealed class Mutator
{
    const int Remembered = 4;
    readonly List<(string Name, MutatedProject Project)> projects = [];

    public Mutator() => ApplicationLogging.LoggerFactory = NullLoggerFactory.Instance;

    /// <summary>helpers/Roslyn finds this method by its name.</summary>
    public JsonObject Mutate(
        JsonNode request,
        CSharpCommandLineArguments arguments,
        PortableExecutableReference[] references,
        Func<CSharpParseOptions, GeneratorDriver> newDriver)
    {
        string Given(string field) => (string)request[field]!;
        var name = Given("arguments");
        var settings = new Settings(Given("project"), Given("config"), Given("properties"), arguments);
        // A project is forgotten while it is worked on, so that a failure leaves none half done.
        var project = projects.Find(known => known.Name == name).Project;
        projects.RemoveAll(known => known.Name == name);
        if (project == null || !project.Settings.IsSameAs(settings) || !project.TakeEdits())
            project = new MutatedProject(settings, newDriver);
        var mutated = project.Mutate(references, Given("library"));
        WriteReport(project, Given("report"));
        projects.Add((name, project));
        if (projects.Count > Remembered) projects.RemoveAt(0);
        var paths = mutated.Select(file => (JsonNode?)file.Path).ToArray();
        return new JsonObject { ["declarations"] = project.Declarations, ["mutated"] = new JsonArray(paths) };
    }

    /// <summary>Writes the parts of Stryker's JSON report that mutants.py reads.</summary>
    static void WriteReport(MutatedProject project, string path)
    {
        using var stream = File.Create(path);
        using var json = new Utf8JsonWriter(stream);
        json.WriteStartObject();
        json.WriteStartObject("files");
        foreach (var file in project.Files) file.WriteTo(json);
        json.WriteEndObject();
        json.WriteEndObject();
    }
}
