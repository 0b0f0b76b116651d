using System;

namespace Testbed.Core;

/// <summary>In the order of tlib's page flags, and of the tags in an entry of its TLB.</summary>
[Flags]
public enum Rights
{
    None = 0,
    Read = 1,
    Write = 2,
    Execute = 4,
    All = 7,
}
