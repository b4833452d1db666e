using System;
using System.Reflection;

namespace Mutaflow;

/// <summary>Implements an interface that a framework keeps to itself, or that gains members between versions.</summary>
public class StandIn : DispatchProxy
{
    Func<MethodInfo, object?[]?, object?>? answer;

    public static object For(Type contract, Func<MethodInfo, object?[]?, object?> answer)
    {
        var create = typeof(DispatchProxy).GetMethod(nameof(Create), [])!.MakeGenericMethod(contract, typeof(StandIn));
        var standIn = (StandIn)create.Invoke(null, null)!;
        standIn.answer = answer;
        return standIn;
    }

    protected override object? Invoke(MethodInfo? targetMethod, object?[]? args) => answer!(targetMethod!, args);
}
