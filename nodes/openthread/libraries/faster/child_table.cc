// Searches end at mSlotsToSearch. Unless that is the limit, the last of those slots is free, and stands for
// all that follow.
namespace ot {

// The one instance is static, so its slots start as zeros, which is what Child::Clear leaves.
ChildTable::ChildTable(Instance &instance)
    : InstanceLocator(instance), mNextChildId(Mle::kMaxChildId), mMaxChildrenAllowed(kMaxChildren) {}

Child *ChildTable::GetNewChild(void) {
    Child *child = FindChild(Child::AddressMatcher(Child::kInStateInvalid));
    if (child) {
        child->Clear();
        mSlotsToSearch = Clamp<uint16_t>(GetChildIndex(*child) + 2, mSlotsToSearch, mMaxChildrenAllowed);
    }
    return child;
}

uint16_t ChildTable::GetNumChildren(Child::StateFilter filter) const {
    const Child *last = &mChildren[mSlotsToSearch - 1];
    uint16_t count = last->MatchesFilter(filter) ? 1 + mMaxChildrenAllowed - mSlotsToSearch : 0;
    for (const Child *child = mChildren; child < last; child++) {
        count += child->MatchesFilter(filter);
    }
    return count;
}

// From the time tick alone: elsewhere, MLE may be about to give a slot that it has just freed a new state.
void ChildTable::Shorten(void) {
    auto is_free = [](const Child &child) {
        return child.IsStateInvalid() && !child.GetIndirectMessageCount();
    };
    while (mSlotsToSearch > 1 && is_free(mChildren[mSlotsToSearch - 1]) &&
           is_free(mChildren[mSlotsToSearch - 2])) {
        mSlotsToSearch--;
    }
}

} // namespace ot
