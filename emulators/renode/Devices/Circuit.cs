using System;
using System.Collections.Generic;
using System.Text;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Devices;

/// <summary>All the devices around one chip.</summary>
public sealed class Circuit
{
    private static readonly Catalogue<Device> Kinds = new("device");

    private readonly Node node;
    private readonly Terminals terminals;
    private readonly List<Device> devices = [];
    private readonly List<Readings> readings = [];
    private readonly Alarm readingAlarm;
    private ulong? readingsStartNs;

    public Circuit(Node node, Terminals terminals)
    {
        (this.node, this.terminals) = (node, terminals);
        readingAlarm = node.NewAlarm(FeedReadings);
        node.Stopped += AwaitReading;
    }

    public void Attach(ReadOnlySpan<byte> json)
    {
        var setup = new DeviceSetup(node, terminals, (byte)devices.Count, json);
        var device = Kinds.Create(setup.Take("kind"), setup);
        foreach (var (input, value) in setup.Take<Dictionary<string, double>>("inputs", []))
        {
            device.Feed(input, value);
        }
        foreach (var (input, path) in setup.Take<Dictionary<string, string>>("readings", []))
        {
            readings.Add(new Readings(device, input, path));
        }
        setup.RefuseOtherKeys();
        devices.Add(device);
    }

    public void SetInput(byte[] body)
    {
        var input = Link.Read<SetDeviceInput>(body, out var name);
        if (input.Device >= devices.Count)
        {
            throw new SetupException($"there is no device number {input.Device}");
        }
        devices[input.Device].Hold(Encoding.UTF8.GetString(name), input.Value);
    }

    public void StartReadings()
    {
        readingsStartNs = node.NowNs;
        FeedReadings();
    }

    public void PowerOn()
    {
        foreach (var device in devices)
        {
            device.Current.SetPower(true);
            device.PowerOn();
        }
    }

    public void PowerOff() => devices.ForEach(device => device.Current.SetPower(false));

    public void ReportCharges(ushort nodeNumber, ulong atNs)
    {
        for (var number = 0; number < devices.Count; number++)
        {
            var chargeUc = devices[number].Current.ChargeUc(atNs);
            node.Reporter.Send(new DeviceCharge(nodeNumber, (byte)number, chargeUc));
        }
    }

    private void FeedReadings()
    {
        foreach (var each in readings)
        {
            while (readingsStartNs + each.NextNs <= node.NowNs)
            {
                each.FeedNext();
            }
        }
        AwaitReading();
    }

    private void AwaitReading()
    {
        var soonestNs = Protocol.NeverNs;
        foreach (var each in readings)
        {
            soonestNs = Math.Min(soonestNs, readingsStartNs + each.NextNs ?? Protocol.NeverNs);
        }
        readingAlarm.Set(soonestNs);
    }
}
