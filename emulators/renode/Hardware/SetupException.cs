using System;
using System.Collections.Generic;

namespace Testbed.Hardware;

/// <summary>The controller has asked for a chip or a device that cannot be built.</summary>
public sealed class SetupException(string message) : Exception(message)
{
    public static SetupException Unknown(string what, string name, IEnumerable<string> known) =>
        new($"there is no {what} '{name}'; the choices are [{string.Join(", ", known)}]");
}
