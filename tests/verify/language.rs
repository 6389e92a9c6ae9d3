//! What each part of UPPAAL's language means. The values were worked out from its documentation.

use flowproof::timed::{Obstacle, Verdict};

use crate::{answer, count, load, one_edge, sup, verdicts};

#[test]
fn operators_agree_on_constants_and_on_variables() {
    let cases = [
        ("two + three * two", 8),
        ("two - three - two", -3),
        ("-seven / two", -3),
        ("-seven % two", -1),
        ("two * two ** three", 16),
        ("two << three >> two", 4),
        ("seven & three | two ^ three", 3),
        ("seven <? two + three", 5),
        ("two >? three < seven", 1),
        ("two < three == three < seven", 1),
        ("not two == three", 0),
        ("two || zero && zero", 1),
        ("two or zero imply zero", 0),
        ("zero imply zero imply zero", 0),
        ("two xor three", 0),
        ("zero ? two : zero ? three : seven", 7),
        ("zero && seven / zero", 0),
        ("abs(two - seven)", 5),
        ("two == true", 0),
        ("sum (i : int[1,3]) i * two + 1", 15),
        ("forall (i : int[0,3]) i < three imply i <= two", 1),
        ("exists (i : int[0,2]) i == three", 0),
        ("two =< three && three => two", 1),
    ];
    for prefix in ["const ", ""] {
        let model = one_edge(&format!("{prefix}int zero = 0, two = 2, three = 3, seven := 7;"), "");
        cases.iter().for_each(|&(expression, value)| {
            assert_eq!(sup(&model, expression), value, "{prefix}{expression}")
        });
    }
}

#[test]
fn updates_run_from_left_to_right() {
    let update = "assign n = m = 3, n += m++, m <<= 2, k[--n - 4] = m, (n > 0 ? u : v) = 9, t = 5;";
    let model = one_edge("int n, m, k[2], u, v; bool t;", update);
    verdicts(
        &model,
        &["E<> P.b && n == 5 && m == 16 && k[0] == 0 && k[1] == 16 && u == 9 && v == 0 && t == 1"],
        &[],
    );
}

#[test]
fn functions_loop_return_and_pass_by_value_or_reference() {
    let declarations = "
        typedef struct { int[0,9] key; bool seen[2]; } item_t;
        item_t first = { 4, { true, false } }, second;
        int row[3] = { 3, 1, 2 }, total;
        int factorial(int n) { int f = 1; while (n > 1) { f *= n; n--; } return f; }
        const int BIG = factorial(7) * 100;
        void swap(int &a, int &b) { int c = a; a = b; b = c; }
        void spoil(int copy[3]) { copy[0] = 0; }
        void sort(int &a[3]) {
            int i;
            for (i = 0; i < 2; i++) for (j : int[0,1]) if (a[j] > a[j + 1]) swap(a[j], a[j + 1]);
        }
        item_t bumped(item_t it) { do { it.key++; } while (false); return it; }
        int fresh() { int n; n++; return n; }";
    let model = one_edge(
        declarations,
        "assign sort(row), spoil(row), second = bumped(first), total = fresh() + fresh();",
    );
    let after = "A[] P.b imply row[0] == 1 && row[2] == 3 && second.key == 5 && second.seen == first.seen && total == 2";
    verdicts(&model, &[after, "E<> P.b && BIG == 504000 && first != second"], &["E<> first.key != 4"]);
}

#[test]
fn templates_are_instantiated_wholly_partly_or_freely() {
    let model = "
        int sums[3];
        process T(const int[0,2] slot, int[1,2] step, int &total) {
            int own = slot * 10;
            int twice() { return 2 * step; }
            state a, b; init a;
            trans a -> b { assign total += step, step = 1; };
        }
        Half(const int[1,2] step) = T(1, step, sums[1]);
        One = T(2, 2, sums[2]);
        system Half, One;";
    let holding = [
        "E<> sums[1] == 3 && sums[2] == 2",
        "A[] One.own == 20 && Half(2).own == 10",
        "E<> Half(2).twice() == 2",
    ];
    verdicts(model, &holding, &["E<> sums[0] > 0", "A[] forall (i : int[1,2]) Half(i).a"]);
    assert_eq!(count(&load(model)), Some(8));
}

#[test]
fn a_select_shadows_and_an_empty_range_gives_nothing() {
    let model = "
        typedef int[1,0] none_t; typedef scalar[3] who_t;
        int i = 9, got; bool called[who_t]; int shifted[int[5,6]] = { 7, 8 };
        process P() { state a, b, c; init a;
            trans a -> b { select i : int[5,6], w : who_t; assign got = shifted[i], called[w] = true; },
                  a -> c { select n : none_t; }; }
        process Q(const none_t n) { state a; init a; }
        system P, Q;";
    verdicts(
        model,
        &["E<> got == 8", "A[] i == 9", "A[] forall (n : none_t) false"],
        &["E<> P.c", "E<> got == 9"],
    );
    assert_eq!(count(&load(model)), Some(7));
}

#[test]
fn a_broadcast_takes_every_enabled_receiver_in_the_order_of_the_system_line() {
    let model = "
        broadcast chan go; int log; clock x;
        process S() { state a, b; init a; trans a -> b { sync go!; assign log = 9; }; }
        process R(const int id) { state a, b; init a;
            trans a -> b { guard x >= id && log == 0; sync go?; assign log = log * 10 + id; }; }
        R1 = R(1); R2 = R(2);
        system R2, S, R1;";
    verdicts(
        model,
        &["E<> log == 9", "E<> log == 91", "E<> log == 921"],
        &["E<> log == 92", "E<> log == 912"],
    );
}

#[test]
fn urgency_stops_time_and_commitment_stops_others() {
    let model = |channel: &str, flag: &str| {
        format!(
            "{channel} chan c; clock x; bool moved;
            process A() {{ state a, b, z; {flag} init a; trans a -> b {{ sync c!; }}, b -> z {{}}; }}
            process B() {{ state a, b, z; init a; trans a -> b {{ sync c?; }}, b -> z {{}}; }}
            system A, B;"
        )
    };
    verdicts(&model("", ""), &["E<> A.a && x > 0", "E<> A.b && B.z"], &[]);
    verdicts(&model("urgent", ""), &["E<> A.b && x > 0"], &["E<> A.a && x > 0"]);
    verdicts(&model("urgent", "urgent b;"), &["E<> A.b && B.z"], &["E<> A.b && x > 0"]);
    verdicts(&model("urgent", "commit b;"), &["E<> A.z && B.z"], &["E<> A.b && B.z"]);
}

#[test]
fn channel_priorities_come_before_those_of_processes() {
    let model = |priority: &str, system: &str| {
        format!(
            "broadcast chan c[2]; {priority} int first;
            process T(const int id) {{ state a, b; init a; trans a -> b {{ guard !first; sync c[id - 1]!; assign first = id; }}; }}
            A = T(1); B = T(2); system {system};"
        )
    };
    verdicts(&model("", "A, B"), &["E<> first == 1", "E<> first == 2"], &[]);
    verdicts(&model("", "A < B"), &["E<> first == 2"], &["E<> first == 1"]);
    verdicts(&model("chan priority c[1] < default;", "A < B"), &["E<> first == 1"], &["E<> first == 2"]);
}

#[test]
fn meta_variables_do_not_tell_states_apart() {
    let model = |prefix| one_edge(&format!("{prefix} int m;"), "select i : int[1,3]; assign m = i;");
    assert_eq!([count(&load(&model(""))), count(&load(&model("meta")))], [Some(4), Some(2)]);
}

#[test]
fn clocks_take_differences_variable_bounds_and_any_side() {
    let model = "
        clock x, y[2]; int[0,9] limit = 3;
        process P() { state a { x <= limit }, b { 6 >= x }, c, d; init a;
            trans a -> b { guard 2 <= x; assign y[0] = y[1] = 0, limit = 5; },
                  b -> c { guard x - y[0] >= 3 && y[1] + 1 > limit - 2; },
                  b -> d { guard x > y[0] + 3; }; }
        system P;";
    verdicts(model, &["E<> P.c && x < 6", "A[] P.b imply x - y[1] <= 3"], &["E<> P.d", "E<> P.c && x <= 5"]);
}

#[test]
fn a_branchpoint_is_a_free_choice_within_one_transition() {
    let model = "
        broadcast chan c; int n;
        process P() { state a, b, z; branchpoint one, two; init a;
            trans a -> one { assign n = 1; }, one -> b { assign n *= 5; probability 3; },
                  one -> two { sync c!; }, two -> z { assign n += 1; }; }
        process Q() { state a, b; init a; trans a -> b { sync c?; }; }
        system P, Q;";
    verdicts(model, &["E<> P.b && n == 5 && Q.a", "E<> P.z && n == 2 && Q.b"], &["E<> n == 1"]);
}

#[test]
fn update_hooks_surround_a_whole_transition() {
    let model = "
        chan c; int n = 1, old, new;
        before_update { old = n } after_update { new += n }
        process A() { state a, b; init a; trans a -> b { sync c!; assign n *= 2; }; }
        process B() { state a, b; init a; trans a -> b { sync c?; assign n *= 3; }; }
        system A, B;";
    verdicts(model, &["E<> old == 1 && new == 6"], &[]);
}

#[test]
fn the_syntax_of_uppaal_3_is_read() {
    let model = "
        const N 2; int turn; clock x;
        process P(int shared; const id) { state a { x <= 3, x <= 4 }, b; init a;
            trans a -> b { guard x >= N, shared == 0; assign shared := id; }, -> a {}; }
        P1 := P(turn, 7); system P1;";
    verdicts(model, &["E<> turn == 7"], &["E<> P1.b && x < 2"]);
}

#[test]
fn doubles_are_ignored_until_something_depends_on_them() {
    let declarations = "double cost; const int HALF = fint(7.0 / 2); hybrid clock energy; int n;";
    let ignored = one_edge(declarations, "assign cost = cost + random(1.5), n = HALF;");
    verdicts(&(ignored + " progress { n; } gantt { G: P.a -> 1; }"), &["E<> n == 3"], &["E<> n == 4"]);
    for labels in ["guard cost > 0.5;", "assign n = fint(cost);", "guard energy > 2;"] {
        let verdict = answer(&mut load(&one_edge(declarations, labels)), "E<> P.b").verdict;
        assert!(
            matches!(&verdict, Verdict::Unknown(Obstacle::Unsupported(it)) if it.contains("floating-point")),
            "{verdict:?}"
        );
    }
}

#[test]
fn statistical_and_game_queries_are_unknown_by_name() {
    let mut automata = load(&one_edge("", ""));
    let cases = [
        ("Pr[<=10](<> P.b)", "statistical"),
        ("simulate [<=10] { P.b }", "statistical"),
        ("E[<=10; 100](max: P.b)", "statistical"),
        ("control: A<> P.b", "game"),
        ("strategy s = control: A[] P.a", "game"),
        ("A[] P.a under s", "game"),
    ];
    for (query, kind) in cases {
        let verdict = answer(&mut automata, query).verdict;
        assert!(
            matches!(&verdict, Verdict::Unknown(Obstacle::Unsupported(it)) if it.contains(kind)),
            "{verdict:?}"
        );
    }
}

#[test]
fn every_kind_of_query_can_hold_and_fail() {
    let model = "clock x; process P() { state a { x <= 4 }, b, c; init a; trans a -> b { guard x > 1; }, b -> c {}; } system P;";
    let holding =
        ["A<> P.b", "E[] !P.c", "P.a --> P.b", "A[] deadlock imply P.c", "E <> deadlock", "inf{P.b}: x"];
    verdicts(
        model,
        &holding,
        &["A<> P.c", "E[] P.a", "P.b --> P.c", "A[] not deadlock", "sup{P.a && P.b}: x"],
    );
}

#[test]
fn an_invalid_evaluation_stops_the_search_with_its_run() {
    let cases = [
        ("assign small = 3;", "small"),
        ("assign n = 32768;", "32768"),
        ("guard row[n + 2];", "index"),
        ("assign n = 1 / n;", "division by zero"),
        ("assign n = 1 << (n - 1);", "negative"),
        ("assign x = n - 1;", "negative"),
        ("assign n = same(n + 3);", "range"),
    ];
    for (labels, cause) in cases {
        let model =
            one_edge("int[0,2] small; int n, row[2]; clock x; int same(int[0,2] a) { return a; }", labels);
        let answer = answer(&mut load(&model), "A[] P.a || P.b");
        let is_named = matches!(&answer.verdict, Verdict::Unknown(Obstacle::Error { message, edge: Some(_) }) if message.contains(cause));
        assert!(is_named && answer.trace.is_some(), "{labels}: {answer:?}");
    }
}
