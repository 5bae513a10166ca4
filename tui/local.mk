libatomscope_a_SOURCES += \
	tui/actions.c tui/backend_switch.c tui/backend_switch.h tui/baseline.c tui/baseline.h \
	tui/event_loop.c tui/event_loop.h tui/explorer.c tui/explorer.h tui/file_watcher.c \
	tui/file_watcher.h tui/frame.c tui/frontend.h tui/keymap.c tui/keymap.h tui/knob_state.c \
	tui/knob_state.h tui/layout.c tui/layout.h tui/prompts.c tui/prompts.h tui/save.c \
	tui/replay_navigation.c tui/replay_navigation.h \
	tui/save.h tui/scheduler.c tui/scheduler.h tui/terminal.c tui/terminal.h tui/view.h \
	tui/views/code_view.c tui/views/curves_view.c tui/views/heatmap_view.c \
	tui/views/lanes_view.c tui/views/lesson_controller.c tui/views/lesson_controller.h \
	tui/views/lesson_progress.c tui/views/lesson_progress.h tui/views/lesson_view.c \
	tui/views/view_table.h tui/widgets/chrome.h tui/widgets/cursor_panel.c \
	tui/widgets/cursor_values.c tui/widgets/cursor_values.h tui/widgets/dialog.c \
	tui/widgets/dialog.h tui/widgets/sliders.c \
	tui/widgets/border.c tui/widgets/border.h tui/widgets/header.c tui/widgets/knob_table.c \
	tui/widgets/menu.c tui/widgets/menu.h tui/glossary.c tui/glossary.h

libatomscope_a_SOURCES += tui/views/timeline_view.c

libatomscope_a_SOURCES += tui/child_job.c tui/child_job.h tui/report_state.c tui/report_state.h \
	tui/views/report_view.c tui/views/site_view.c tui/widgets/report_table.c \
	tui/widgets/report_table.h tui/widgets/site_panels.c tui/widgets/site_panels.h
script_tests += tests/tui/report.sh
unit_tests += tests/unit/report_state tests/unit/site_panels
tests_unit_report_state_SOURCES = tests/unit/report_state.c tests/unit/trace_fixtures.h
tests_unit_site_panels_SOURCES = tests/unit/site_panels.c tests/unit/trace_fixtures.h

pty_sources = tests/tui/pty.c tests/tui/pty.h
check_PROGRAMS += tests/tui/random_input
tests_tui_random_input_SOURCES = tests/tui/random_input.c $(pty_sources)
EXTRA_PROGRAMS += tests/bench/key_latency
tests_bench_key_latency_SOURCES = tests/bench/key_latency.c $(pty_sources)

unit_tests += tests/unit/replay_navigation
tests_unit_replay_navigation_SOURCES = tests/unit/replay_navigation.c

unit_tests += tests/unit/explorer
tests_unit_explorer_SOURCES = tests/unit/explorer.c tests/unit/knob_state_fixtures.h
unit_tests += tests/unit/explorer_state
tests_unit_explorer_state_SOURCES = tests/unit/explorer_state.c
unit_tests += tests/unit/screen
tests_unit_screen_SOURCES = tests/unit/screen.c
script_tests += tests/tui/code_view.sh
script_tests += tests/tui/live.sh tests/tui/random_input.sh tests/tui/replay.sh tests/tui/save.sh \
	tests/tui/terminal.sh tests/gpu/explorer.sh
EXTRA_DIST += tests/tui/tmux.sh
