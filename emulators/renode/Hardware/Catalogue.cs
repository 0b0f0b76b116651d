using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

namespace Testbed.Hardware;

/// <summary>The name by which the controller asks for a chip or a device.</summary>
[AttributeUsage(AttributeTargets.Class)]
public sealed class NamedAttribute(string name) : Attribute
{
    public string Name => name;
}

/// <summary>Every `Named` class that derives from T, so that no list has to be kept.</summary>
public sealed class Catalogue<T>(string what)
{
    private const BindingFlags Constructor =
        BindingFlags.Public | BindingFlags.Instance | BindingFlags.DoNotWrapExceptions;

    private readonly Dictionary<string, Type> types = typeof(T).Assembly.GetTypes()
        .Where(type => type.IsSubclassOf(typeof(T)) && !type.IsAbstract)
        .ToDictionary(type => type.GetCustomAttribute<NamedAttribute>()!.Name);

    public T Create(string name, params object[] arguments) => types.TryGetValue(name, out var type)
        ? (T)Activator.CreateInstance(type, Constructor, null, arguments, null)!
        : throw SetupException.Unknown(what, name, types.Keys.Order());
}
