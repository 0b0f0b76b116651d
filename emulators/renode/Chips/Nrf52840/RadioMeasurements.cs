using System;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;
using static Testbed.Chips.Nrf52840.RadioRegister;

namespace Testbed.Chips.Nrf52840;

/// <summary>The RADIO's clear channel assessment, energy detection and RSSI.</summary>
public sealed class RadioMeasurements
{
    // Product specification: ED_RSSIOFFS, and the RSSI's sample period.
    private const int EnergyFloorDbm = -92;
    private const uint RssiSampleNs = 250;

    private readonly Node node;
    private readonly Antenna antenna;
    private readonly Registers registers;
    private readonly Action<int> signal;
    private readonly Alarm measurement;
    private uint measuringTask, periodsLeft, peakLevel;
    private Measured measured;
    private bool rssiIsWanted; // it is taken with whichever measurement ends next

    /// <summary>`signal` raises an event of the radio, with its shortcuts.</summary>
    public RadioMeasurements(Peripheral radio, Action<int> signal)
    {
        (node, antenna, registers, this.signal) = (radio.Node, radio.Die.Antenna, radio.Registers, signal);
        measurement = node.NewAlarm(EndMeasurement);
    }

    public uint? TaskAfterRampUp { get; private set; }

    public void OnMeasured(Measured result) => measured = result;

    public void Cancel()
    {
        measurement.Cancel();
        (TaskAfterRampUp, rssiIsWanted) = (null, false);
    }

    /// <summary>The air drops a measurement at any change of mode, so the rest is asked for again.</summary>
    public void GoOn()
    {
        if (measurement.IsSet && measurement.AtNs > node.NowNs)
        {
            antenna.Measure((uint)(measurement.AtNs - node.NowNs));
        }
    }

    public static uint EnergyLevel(float dbm) => (uint)Math.Clamp(MathF.Round(dbm - EnergyFloorDbm), 0, 127);

    /// <summary>`frameDbm` is the power of the frame that is under way, if there is one.</summary>
    public void RunTask(uint task, RadioState state, float? frameDbm)
    {
        switch (task, state)
        {
            // Contiki-NG's drivers start these right after RXEN, and wait for the result.
            case (RadioTask.RssiStart or RadioTask.CcaStart or RadioTask.EdStart, RadioState.RxRu):
                TaskAfterRampUp = task;
                break;
            case (RadioTask.RssiStart, RadioState.Rx) when frameDbm is { } dbm:
                ReportRssi(dbm);
                break;
            case (RadioTask.RssiStart, RadioState.Rx or RadioState.RxIdle):
                rssiIsWanted = true;
                MeasureWantedRssi();
                break;
            case (RadioTask.RssiStop, _):
                rssiIsWanted = false;
                break;
            case (RadioTask.CcaStart or RadioTask.EdStart, RadioState.Rx or RadioState.RxIdle):
                (periodsLeft, peakLevel) = (registers[EdCnt] & 0x1FFFFF, 0);
                Measure(task, Antenna.CcaNs);
                break;
            case (RadioTask.CcaStop, _):
                StopMeasurement(RadioTask.CcaStart, RadioEvent.CcaStopped);
                break;
            case (RadioTask.EdStop, _):
                StopMeasurement(RadioTask.EdStart, RadioEvent.EdStopped);
                break;
        }
    }

    private void Measure(uint task, uint durationNs)
    {
        measuringTask = task;
        antenna.Measure(durationNs);
        measurement.Set(node.NowNs + durationNs);
    }

    private void MeasureWantedRssi()
    {
        if (rssiIsWanted && !measurement.IsSet)
        {
            Measure(RadioTask.RssiStart, RssiSampleNs);
        }
    }

    private void StopMeasurement(uint task, int stoppedEvent)
    {
        TaskAfterRampUp = TaskAfterRampUp == task ? null : TaskAfterRampUp;
        if (measuringTask == task)
        {
            measurement.Cancel();
            MeasureWantedRssi();
        }
        signal(stoppedEvent);
    }

    private void EndMeasurement()
    {
        var task = measuringTask;
        if (rssiIsWanted)
        {
            rssiIsWanted = false;
            ReportRssi(measured.EnergyDbm);
        }
        if (task == RadioTask.CcaStart)
        {
            signal(IsBusy() ? RadioEvent.CcaBusy : RadioEvent.CcaIdle);
        }
        else if (task == RadioTask.EdStart)
        {
            EndEnergyPeriod();
        }
    }

    private void EndEnergyPeriod()
    {
        peakLevel = Math.Max(peakLevel, EnergyLevel(measured.EnergyDbm));
        if (periodsLeft-- > 0)
        {
            Measure(RadioTask.EdStart, Antenna.CcaNs);
            return;
        }
        registers[EdSample] = peakLevel;
        signal(RadioEvent.EdEnd);
    }

    private void ReportRssi(float dbm)
    {
        registers[RssiSample] = (uint)Math.Clamp(MathF.Round(-dbm), 0, 127);
        signal(RadioEvent.RssiEnd);
    }

    private bool IsBusy()
    {
        var energy = measured.EnergyDbm > EnergyFloorDbm + (int)(registers[CcaCtrl] >> 8 & 0xFF);
        var carrier = measured.Carrier && registers[CcaCtrl] >> 24 != 0; // CCACORRCNT enables the correlator
        return (registers[CcaCtrl] & 7) switch
        {
            1 => carrier,
            2 => carrier && energy,
            3 => carrier || energy,
            _ => energy,
        };
    }
}
