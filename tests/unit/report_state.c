// The explorer's rows of a report, while a replay updates them.
#include "tui/report_state.h"

#include "tests/unit.h"
#include "tests/unit/trace_fixtures.h"

static uint64_t getElement(uint64_t item) {
    return item;
}

// Ranks the last site first.
static void sendUpdates(void *context, int fd) {
    ReplayUpdate update = {.row = *ReportState_findRow(context, 3)};
    update.row.contentionUs = 5;
    ChildJob_sendRecord(fd, &update, sizeof update);
    ChildJob_sendRecord(fd, &(ReplayUpdate){.isLast = true}, sizeof update);
}

static size_t getSiteAfterReplay(size_t selectedIndex) {
    ReportState state = {.selectedIndex = selectedIndex, .replayPhase = REPLAY_PHASE_RUNNING};
    addTraceLaunch(&state.trace, "kernel", 1, 32);
    for (int i = 0; i < 3; i++) {
        addTraceSite(&state.trace, "add", "u32", 4, SPACE_GLOBAL);
        addGridStrideUpdates(&state.trace, 32, 0, getElement);
    }
    state.report = TraceReport_create(&state.trace);
    assert_true(ChildJob_start(&state.job, sendUpdates, &state, &(Error){0}));
    while (state.replayPhase == REPLAY_PHASE_RUNNING)
        ReportState_receiveUpdate(&state);
    assert_string_equal(state.replayFailure.text, "");
    const size_t siteNumber = state.report.rows[state.selectedIndex].siteNumber;
    ReportState_free(&state);
    return siteNumber;
}

TEST(selectionFollowsSiteUnlessAtTop) {
    assert_int_equal(getSiteAfterReplay(1), 2);
    assert_int_equal(getSiteAfterReplay(0), 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(selectionFollowsSiteUnlessAtTop)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
