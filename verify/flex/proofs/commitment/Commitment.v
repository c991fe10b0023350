(** T5: the chance of one ciphertext that opens in two ways.

    Let the adversary go on to replay both openings (Replay.v), which makes at most t = p + sigma queries in
    all. By T4, a win gives two distinct paths among these queries whose outputs overlap in s bytes: those of
    the tags, which both end where the ciphertext ends, or those of two leaves. Then the answers are not
    scattered (Chains.v), and that has a chance of at most 2 t^2 (2^-252 + (33 - s) 2^-8s) (Birthday.v). *)
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Bytes Spec Security Strings Probability Adversaries Framing.
From Flex Require Import Collision Birthday Chains Replay.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Lemma overlap_refl s u : s <= 32 -> overlap s u u.
Proof. by move=> le; apply/hasP; exists 0; rewrite ?drop0 // mem_iota; lia. Qed.

(** Tags of m and n bytes at the end of one ciphertext. *)
Lemma tags_overlap s m n (u v : half) (C : bytes) : s <= m -> m <= n -> n <= 32 ->
  take m u = drop (size C - m) C -> take n v = drop (size C - n) C -> overlap s u v.
Proof.
move=> sm mn n32 eu ev; have := congr1 size ev; rewrite size_drop size_takel ?size_tuple // => long.
apply/hasP; exists (n - m); first by rewrite mem_iota; lia.
rewrite -(take_take sm u) -(take_take sm (drop _ v)) eu (take_drop m) subnKC // ev drop_drop.
by rewrite (_ : n - m + _ = size C - m) //; lia.
Qed.

Section Win.
Variables (s : nat) (pis : perms) (qs : seq pi_query) (C : bytes).
Hypothesis good : scattered initial (near s) pis (news pis [::] qs).
Let explores x p := explored pis qs (sparkle (o_cfg x)) (frame (o_key x) INIT ++ p).
Let replayed x := all (explores x) (tag_path (ideal pis) x C :: tag_leaves (ideal pis) x C).

Lemma outputs_apart x y p p' : explores x p -> explores y p' ->
  overlap s (tag_hash (ideal pis) x p) (tag_hash (ideal pis) y p') ->
  (sparkle (o_cfg x), o_key x, p) = (sparkle (o_cfg y), o_key y, p').
Proof.
have filled key q : frame key INIT ++ q != [::] by rewrite -size_eq0 size_cat size_frame addn1.
move=> ex ey close; have [|-> /frame_cat_inj[] // -> _ -> //] := paths_apart good (filled _ _) (filled _ _) ex ey.
by rewrite !foldl_cat; apply/orP; right.
Qed.

(** Among scattered answers, no ciphertext opens in two ways. *)
Lemma no_win x y : T4 -> s <= stretch (o_cfg x) -> s <= stretch (o_cfg y) -> replayed x -> replayed y ->
  differ x y -> opens open (ideal pis) x C -> opens open (ideal pis) y C -> False.
Proof.
move=> t4 sx sy /andP[ex lx] /andP[ey ly] different ox oy; have [tx ty cases] := t4 _ _ _ _ different ox oy.
have [[/and3P[_ x32 _] _] [/and3P[_ y32 _] _]] := (opens_checks ox, opens_checks oy).
have same : (sparkle (o_cfg x), o_key x, tag_path (ideal pis) x C)
          = (sparkle (o_cfg y), o_key y, tag_path (ideal pis) y C).
  case/orP: (leq_total (stretch (o_cfg x)) (stretch (o_cfg y))) => le.
    exact: outputs_apart ex ey (tags_overlap sx le y32 tx ty).
  exact/esym/(outputs_apart ey ex (tags_overlap sy le x32 ty tx)).
case: cases => [/(_ same) //|[p [p' [/(allP lx) ep /(allP ly) ep' distinct hit]]]].
case/pair_equal_spec: same => /pair_equal_spec[same_pi same_key] _.
apply/distinct/(congr1 snd (outputs_apart ep ep' _)).
by rewrite hit /tag_hash same_pi same_key overlap_refl // (leq_trans sx).
Qed.
End Win.

Definition with_replay (adv : committer) : replay unit :=
  let* w := adv in let* first := ask_opening w.1.1 w.2 in ask_opening w.1.2 w.2.

Lemma asked_with_replay adv oracle : asked (with_replay adv) oracle =
  let: (x, y, C) := run adv oracle in
  asked adv oracle ++ asked (ask_opening x C) oracle ++ asked (ask_opening y C) oracle.
Proof. by rewrite /with_replay; move: ask_opening => prog; rewrite 2!asked_bind; case: (run adv _) => -[]. Qed.

Lemma win_needs_luck p sigma s adv pis : T4 -> commit_limits p sigma s adv ->
  (let: (x, y, C) := run adv (pi_answer pis) in
   [&& differ x y, opens open (ideal pis) x C & opens open (ideal pis) y C]) ->
  let qs := asked (with_replay adv) (pi_answer pis) in
  size qs <= p + sigma /\ ~ scattered initial (near s) pis (news pis [::] qs).
Proof.
move=> t4 limits; move: (asked _ _) (asked_with_replay adv (pi_answer pis)) (limits (pi_answer pis)) => qs.
case: (run adv _) => -[x y] C e [few cheap sx sy] /and3P[different ox oy]; cbv zeta.
have [_ cx rx] := does_opening pis qs C (opens_checks ox).1.
have [_ cy ry] := does_opening pis qs C (opens_checks oy).1.
split=> [|good].
  by rewrite e 2!size_cat; apply: leq_add few (leq_trans (leq_add cx cy) cheap).
have := allss qs; rewrite {2}e 2!all_cat => /and3P[_ /rx {}rx /ry {}ry].
exact: (no_win good t4 sx sy rx ry).
Qed.

Local Open Scope ring_scope.

Lemma over_ge1 n b : (2 ^ b <= n)%N -> 1 <= n /2^ b.
Proof. by move=> le; rewrite /over ler_pdivl_mulr ?pow2_gt0 // mul1r -natrX ler_nat. Qed.

(** With more queries than half of all blocks, the bound exceeds 1. *)
Lemma few_or_trivial n b t : (b < 8 * n)%N -> (2 * t <= #|{: n.-tuple byte}|)%N \/ 1 <= (t * t)%N /2^ b.
Proof.
rewrite card_bytes -(leq_exp2l _ _ (ltnSn 1)) expnS => le.
by case: leqP => many; [left | right; apply: over_ge1; nia].
Qed.

Theorem commitment_from_collision : T4 -> T5.
Proof.
move=> t4 p sigma s adv _ limits; cbv zeta; set t := (p + sigma)%N.
have [few|trivial] := @few_or_trivial 64 251 t isT; last first.
  by apply: le_trans (Pr_le1 _) (le_trans trivial _); rewrite ler_addl over_ge0.
have oracleE pis q : pi_answer pis q = tval (answer pis q) by case: q => -[b []].
apply: le_trans (birthday (Pr_initial s) (Pr_near s) oracleE few (fun pis => win_needs_luck t4 limits)) _.
rewrite mulrDr -!overM (over_scale 1 _ 251); apply: ler_add; apply: over_le => //; nia.
Qed.
