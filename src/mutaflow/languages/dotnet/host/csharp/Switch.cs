// Drives the MutantControl class that Stryker (4.16 to 5.1) injects, in every copy of the mutated assembly that is loaded.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Reflection.Metadata;

namespace Mutaflow;

static class Switch
{
    public const string Variable = "MUTAFLOW_MUTANT";
    public const string CoverageVariable = "STRYKER_COVERAGE_FILE";
    static readonly List<Control> Live = new(), Old = new();
    static readonly Dictionary<Guid, string> ControlNames = new();
    static int mutant;
    static bool coverage;
    static string fault;

    public static void Watch(string mutated)
    {
        Environment.SetEnvironmentVariable("STRYKER_MUTANT_ID_CONTROL_VAR", Variable);
        AppDomain.CurrentDomain.AssemblyLoad += (_, loaded) =>
        {
            if (loaded.LoadedAssembly.GetName().Name == mutated) Adopt(loaded.LoadedAssembly);
        };
    }

    /// <summary>From now on, the copies that are loaded only record that they ran.</summary>
    public static void Abandon()
    {
        lock (Live)
        {
            foreach (var control in Live)
            {
                control.Set(-1, capture: true);
                control.Take();
            }
            Old.AddRange(Live);
            Live.Clear();
        }
    }

    public static void Set(int id, bool capture)
    {
        (mutant, coverage) = (id, capture);
        lock (Live) Live.ForEach(control => control.Set(id, capture));
        // A module initialiser runs before any field can be set, and obeys these.
        Environment.SetEnvironmentVariable(Variable, id.ToString(System.Globalization.CultureInfo.InvariantCulture));
        Environment.SetEnvironmentVariable(CoverageVariable, capture ? "coverage" : null);
    }

    /// <summary>Moves the mutants reached since the last call, and those reached by a static initialiser, into the sets.</summary>
    public static void Drain(HashSet<int> reached, HashSet<int> statics)
    {
        lock (Live)
        {
            foreach (var taken in Live.Select(control => control.Take()))
            {
                reached.UnionWith(taken[0].ToArray());
                statics.UnionWith(taken[1].ToArray());
            }
        }
    }

    public static bool OldCopyRan() => Old.Count(control => control.Take()[0].Count > 0) > 0;

    /// <summary>The file of a copy that does not obey, or null.</summary>
    public static string Fault()
    {
        lock (Live) return fault ?? Live.FirstOrDefault(control => mutant >= 0 && !control.IsOnly(mutant))?.Type.Assembly.Location;
    }

    static void Adopt(Assembly assembly)
    {
        if (FindControl(assembly) is not { } type)
        {
            fault = assembly.Location;
            return;
        }
        var control = new Control(type);
        control.Set(mutant, coverage);
        lock (Live) Live.Add(control);
    }

    /// <summary>Its namespace is random. Reading the metadata spares loading every type.</summary>
    static unsafe Type FindControl(Assembly assembly)
    {
        string name;
        lock (ControlNames)
        {
            var version = assembly.ManifestModule.ModuleVersionId;
            if (!ControlNames.TryGetValue(version, out name) && assembly.TryGetRawMetadata(out var blob, out var length))
            {
                var reader = new MetadataReader(blob, length);
                ControlNames[version] = name = reader.TypeDefinitions.Select(reader.GetTypeDefinition)
                    .Select(type => $"{reader.GetString(type.Namespace)}.{reader.GetString(type.Name)}")
                    .FirstOrDefault(full => full.StartsWith("Stryker", StringComparison.Ordinal) && full.EndsWith(".MutantControl", StringComparison.Ordinal));
            }
        }
        var found = name == null ? null : assembly.GetType(name);
        var members = new[] { "ActiveMutant", "CaptureCoverage", "GetCoverageData", "IsActive" };
        return found != null && members.All(member => found.GetMember(member).Length == 1) ? found : null;
    }

    sealed record Control(Type Type)
    {
        public readonly Func<IList<int>[]> Take = Type.GetMethod("GetCoverageData").CreateDelegate<Func<IList<int>[]>>();
        readonly Func<int, bool> isActive = Type.GetMethod("IsActive").CreateDelegate<Func<int, bool>>();

        public bool IsOnly(int id) => isActive(id) && !isActive(id + 1);

        public void Set(int id, bool capture)
        {
            Type.GetField("ActiveMutant").SetValue(null, id);
            Type.GetField("CaptureCoverage").SetValue(null, capture);
        }
    }
}
