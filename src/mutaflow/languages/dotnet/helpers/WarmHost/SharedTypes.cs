using System.Collections.Generic;
using System.IO;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;

namespace Mutaflow;

/// <summary>
/// Lists the types that reloaded code names outside itself. Only through those can one run leave state for the next.
/// runners/warm_host.py decides whether they hold any.
/// </summary>
static class SharedTypes
{
    /// <summary>Stands for all calls of native code, which name no type.</summary>
    const string NativeCode = "<native code>";

    /// <summary>The shared types that this assembly names, or any reloaded one that it refers to.</summary>
    /// <param name="assembly">The path of the first assembly.</param>
    /// <param name="reloaded">The path of each assembly that a run loads afresh, by name.</param>
    public static SortedSet<string> NamedBy(string assembly, IReadOnlyDictionary<string, string> reloaded)
    {
        var types = new SortedSet<string>();
        var seen = new HashSet<string> { assembly };
        var waiting = new Queue<string>(seen);
        while (waiting.TryDequeue(out var path))
        {
            using var file = new PEReader(File.OpenRead(path));
            var metadata = file.GetMetadataReader();
            types.UnionWith(NamedIn(metadata, reloaded));
            foreach (var reference in metadata.AssemblyReferences)
            {
                if (reloaded.TryGetValue(NameOf(metadata, reference), out var next) && seen.Add(next))
                    waiting.Enqueue(next);
            }
        }
        return types;
    }

    static IEnumerable<string> NamedIn(MetadataReader metadata, IReadOnlyDictionary<string, string> reloaded)
    {
        bool IsShared(EntityHandle scope) =>
            scope.Kind == HandleKind.AssemblyReference
            && !reloaded.ContainsKey(NameOf(metadata, (AssemblyReferenceHandle)scope));
        string FullName(StringHandle space, StringHandle name) =>
            $"{metadata.GetString(space)}.{metadata.GetString(name)}";

        // A nested type is left out, because the type around it is listed too.
        foreach (var handle in metadata.TypeReferences)
        {
            var type = metadata.GetTypeReference(handle);
            if (IsShared(type.ResolutionScope)) yield return FullName(type.Namespace, type.Name);
        }
        foreach (var handle in metadata.ExportedTypes)
        {
            var forwarded = metadata.GetExportedType(handle);
            if (IsShared(forwarded.Implementation)) yield return FullName(forwarded.Namespace, forwarded.Name);
        }
        if (metadata.GetTableRowCount(TableIndex.ImplMap) > 0) yield return NativeCode;
    }

    static string NameOf(MetadataReader metadata, AssemblyReferenceHandle reference) =>
        metadata.GetString(metadata.GetAssemblyReference(reference).Name);
}
