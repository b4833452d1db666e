using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using Buildalyzer;
using Microsoft.CodeAnalysis.CSharp;
using Stryker.Abstractions.Options;
using Stryker.CLI;
using Stryker.Configuration.Options;

namespace Mutaflow;

/// <summary>What Stryker's command line would learn from its config file, and from its own run of MSBuild.</summary>
/// <param name="project">The project file.</param>
/// <param name="config">Stryker's config file.</param>
/// <param name="properties">The file in which msbuild/mutaflow.targets has left the project's properties.</param>
/// <param name="arguments">The compiler's arguments.</param>
sealed class Settings(string project, string config, string properties, CSharpCommandLineArguments arguments)
{
    readonly string configText = File.ReadAllText(config);
    readonly string[] propertyLines = File.ReadAllLines(properties);

    public CSharpCommandLineArguments Arguments => arguments;

    public bool IsSameAs(Settings other) =>
        other.Arguments == arguments && other.configText == configText && other.propertyLines.SequenceEqual(propertyLines);

    public IStrykerOptions ReadOptions()
    {
        var inputs = new StrykerInputs();
        FileConfigReader.DeserializeConfig(config, inputs);
        inputs.BasePathInput.SuppliedInput = Path.GetDirectoryName(project)!;
        inputs.OutputPathInput.SuppliedInput = Path.GetDirectoryName(config)!;
        return inputs.ValidateAll();
    }

    public IAnalyzerResult Analysis()
    {
        var analysis = DispatchProxy.Create<IAnalyzerResult, Answers>();
        var folder = Path.GetDirectoryName(project)!;
        ((Answers)analysis).Known = new()
        {
            ["get_ProjectFilePath"] = project,
            ["get_SourceFiles"] = arguments.SourceFiles.Select(file => Path.GetFullPath(file.Path, folder)).Distinct().ToArray(),
            ["get_PreprocessorSymbols"] = arguments.ParseOptions.PreprocessorSymbolNames.ToArray(),
            ["get_Properties"] = Properties(),
        };
        return analysis;
    }

    /// <summary>A line with a name in brackets is followed by the parts of that property's value.</summary>
    Dictionary<string, string> Properties()
    {
        var (found, name) = (new Dictionary<string, string>(StringComparer.OrdinalIgnoreCase), "");
        foreach (var line in propertyLines)
        {
            if (line is ['[', .. var inside, ']']) name = inside;
            else found[name] = found.TryGetValue(name, out var start) ? $"{start};{line}" : line;
        }
        return found;
    }

    /// <summary>Stands for the result of Stryker's analysis, whose interface differs between its versions.</summary>
#pragma warning disable CA1852 // DispatchProxy derives from it
    class Answers : DispatchProxy
    {
        public Dictionary<string, object> Known = [];

        protected override object? Invoke(MethodInfo? targetMethod, object?[]? args)
        {
            if (targetMethod!.Name == "GetProperty")
                return ((Dictionary<string, string>)Known["get_Properties"]).GetValueOrDefault((string)args![0]!);
            return Known.GetValueOrDefault(targetMethod.Name)
                ?? throw new NotSupportedException($"This Stryker.NET asks for {targetMethod.Name} of a project.");
        }
    }
}
