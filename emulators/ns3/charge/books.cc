#include "charge/books.h"

#include "channel/radio.h"

namespace {

template <typename Note, typename Listener>
void ListenAtNodes(Trace& trace, const Medium& medium, Listener listener) {
    trace.Listen<Note>([&medium, listener](const Trace::Stamp& at, const Note& note) {
        if (at.node != wire::kServerNode) {
            listener(medium.radios().at(at.node)->bookkeeper(), at.time_ns, note);
        }
    });
}

// The mesh's own packets are upkeep at every node on their way.
FrameUse UseOf(const Errand& errand) {
    switch (errand.kind) {
    case Errand::Kind::Flow:
        return {{wire::Purpose::Flow, errand.flow}, !errand.is_own};
    case Errand::Kind::Other:
        return {{wire::Purpose::OtherFrames}, !errand.is_own};
    case Errand::Kind::Upkeep:
        return {{wire::Purpose::Upkeep}};
    default:
        return {};
    }
}

} // namespace

void KeepBooks(Trace& trace, Follower& follower, const Medium& medium) {
    follower.on_errand = [&medium](uint16_t node, uint64_t, Errand errand) {
        medium.radios().at(node)->bookkeeper().SetFrameUse(UseOf(errand));
    };
    ListenAtNodes<wire::note::MessageMade>(trace, medium, [](Bookkeeper& keeper, uint64_t at_ns, auto note) {
        keeper.ServeFlow(at_ns, note.flow);
    });
    ListenAtNodes<wire::note::ActivityChanged>(
        trace, medium,
        [](Bookkeeper& keeper, uint64_t at_ns, auto note) { keeper.Note(at_ns, note.activity); });
    ListenAtNodes<wire::note::NodeStopped>(
        trace, medium, [](Bookkeeper& keeper, uint64_t at_ns, auto) { keeper.Stop(at_ns); });
}

void EnterEnds(const Medium& medium, const wire::FollowMember& member) {
    for (size_t end : {+member.source, +member.target}) {
        if (end < medium.radios().size()) { // the server has none
            medium.radios()[end]->bookkeeper().AddFlow(member.member);
            medium.radios()[end]->bookkeeper().AddFlow(member.flow);
        }
    }
}

void ClearBooks(const Medium& medium) {
    for (const auto& radio : medium.radios()) {
        radio->bookkeeper().ClearUses();
    }
}

void ReportTimes(const Medium& medium, Link& controller) {
    std::vector<wire::RadioTime> radios;
    std::vector<wire::SendingTime> sending;
    std::vector<wire::LoadTime> loads;
    std::vector<wire::PurposeTime> purposes;
    for (const auto& radio : medium.radios()) {
        radios.push_back(radio->counts());
        const Tally& totals = radio->bookkeeper().Totals(NowNs());
        for (const auto& [state, spent_ns] : totals.entries()) {
            if (state.consumer == wire::Consumer::Receiver) {
                radios.back().rx_ns = spent_ns;
            } else if (state.consumer == wire::Consumer::Transmitter) {
                sending.push_back({radio->node(), state.power_dbm, spent_ns});
            } else {
                loads.push_back({radio->node(), state.combination, spent_ns});
            }
        }
        radio->bookkeeper().ReportUses(radio->node(), purposes);
    }
    controller.Send(0, NowNs(), wire::PurposeTimes{}, AsBytes(purposes));
    controller.Send(0, NowNs(), wire::LoadTimes{}, AsBytes(loads));
    controller.Send(0, NowNs(), wire::SendingTimes{}, AsBytes(sending));
    controller.Send(0, NowNs(), wire::RadioTimes{}, AsBytes(radios));
}
