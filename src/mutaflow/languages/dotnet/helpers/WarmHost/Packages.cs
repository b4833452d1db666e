using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.PortableExecutable;
using System.Runtime.Loader;

namespace Mutaflow;

/// <summary>
/// The packages that one load context holds for later ones, so that their code is compiled only once.
/// An assembly that refers to a renewed one is renewed too, since it would else hold on to an old copy.
/// </summary>
/// <param name="holder">The context that has loaded the packages, and loads any further ones.</param>
/// <param name="originals">The path of each assembly as it was built. To read ours would put it into a footprint.</param>
/// <param name="isRenewed">Whether an assembly is one of the user's, or of the test framework.</param>
sealed class Packages(
    AssemblyLoadContext holder, IReadOnlyDictionary<string, string> originals, Predicate<string> isRenewed)
{
    readonly Dictionary<string, bool> isKept = new(StringComparer.OrdinalIgnoreCase);
    readonly Dictionary<string, string[]> references = new(StringComparer.OrdinalIgnoreCase);

    /// <summary>The paths of the kept packages that are loaded. A run may use any of them unseen.</summary>
    public IEnumerable<string> Loaded =>
        holder.Assemblies.Where(loaded => IsKept(loaded.GetName().Name!)).Select(loaded => loaded.Location);

    /// <summary>The one copy of a package, or null if each context needs its own.</summary>
    public Assembly? Find(AssemblyName name) => IsKept(name.Name!) ? holder.LoadFromAssemblyName(name) : null;

    bool IsKept(string name)
    {
        lock (isKept)
        {
            if (isKept.TryGetValue(name, out var known)) return known;
            return isKept[name] = originals.ContainsKey(name) && !WithAllItNeeds(name).Any(each => isRenewed(each));
        }
    }

    IEnumerable<string> WithAllItNeeds(string first)
    {
        var seen = new HashSet<string> { first };
        var waiting = new Queue<string>(seen);
        while (waiting.TryDequeue(out var name))
        {
            yield return name;
            if (!references.ContainsKey(name)) references[name] = ReferencesOf(originals[name]);
            foreach (var next in references[name].Where(originals.ContainsKey).Where(seen.Add)) waiting.Enqueue(next);
        }
    }

    static string[] ReferencesOf(string path)
    {
        using var file = new PEReader(File.OpenRead(path));
        var metadata = file.GetMetadataReader();
        return metadata.AssemblyReferences
            .Select(reference => metadata.GetString(metadata.GetAssemblyReference(reference).Name))
            .ToArray();
    }
}
