(** T12: the chance of one ciphertext H' ‖ B' that opens in two robust contexts with s = 32.

    Let the adversary go on to replay both openings (RobustReplay.v), which makes at most t = p + sigma queries in
    all. If their history has no clash, B' is accepted with one inner tweak R1 only (Anchors.v, Folds.v). If the
    answers are also scattered, one path of F only gives R1 (Chains.v), and that path fixes the opening (Paths.v).
    A clash has a chance of at most 24 * 19 t^2 / 2^256 (History.v), and answers that are not scattered have one
    of at most 2 * 17 t^2 / 2^256 (Birthday.v). *)
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Bytes Spec Security Strings Probability Adversaries Permutations.
From Flex Require Import Framing Paths Correctness Birthday Chains Replay Commitment.
From Flex Require Import History Links Anchors RobustReplay Folds.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

(** * What an opening shows *)

Lemma robust_checks pis x C : opens_robust open pis x C ->
  [/\ valid (o_cfg x), dec_takes (o_cfg x) (o_nonce x) & 64 <= size C].
Proof. by case/and3P=> _ long; rewrite /open; case: and3P => // -[]. Qed.

Lemma accepted_zeros pi c K1 L N A H' (B' : block) (ctx := context pi c K1 N A) :
  robust c -> stretch c = 32 -> dec pi c K1 L N A (H' ++ B') ->
  hi (cipher pi L true (inner_tweak pi L ctx H' B') 0 2 (middle pi L ctx H' B')) = blank 32.
Proof.
rewrite /dec /wide => -> ->; case: ifP => // _; rewrite (size_cat H') size_tuple ltnNge leq_addl.
rewrite [~~ true]/= piv_cat -/ctx; cbv iota zeta.
rewrite -/(middle pi L ctx H' B') -[prf _ _ _ (ctr _ _ _ _)]/(inner_tweak pi L ctx H' B').
move: (cipher _ _ _ _ _ _ _) (size_ctr pi L (take 32 (middle pi L ctx H' B')) H') => B; move: (ctr _ _ _ _) => H <-.
rewrite -addnBA // addnC -drop_drop drop_size_cat //; case: eqP => // zero _.
by rewrite /hi /halves zero; apply: val_inj.
Qed.

Lemma inner_tweak_path pis x H' B' (pi := ideal pis (sparkle (o_cfg x))) :
  inner_tweak pi (L_of pis x) (context_of pis x) H' B' = F_path pi (o_key x) (inner_path pis x H' B').
Proof.
rewrite -F_follows_path /inner_use /inner_tweak -/pi; move: (inner_sum _ _ _ _ _) => Z.
by rewrite /context_of /context; case: (_ == 0).
Qed.

Lemma frame_past_init x d : d != INIT -> past_init (frame x d).
Proof.
have [bs [y [_ _ ->]]] := frame_steps x d => other; rewrite /past_init all_rcons all_map last_step_domain other.
exact/allP.
Qed.

Lemma inner_path_shape pis x H' B' (H := F_path (ideal pis (sparkle (o_cfg x))) (o_key x)) :
  exists r (Z : half), past_init r /\ inner_path pis x H' B' = root_path H (o_cfg x) (o_setup x) ++ r ++ frame Z TAG.
Proof.
rewrite /inner_path /inner_use path_ofE -/H; move: (inner_sum _ _ _ _ _) (root_path _ _ _) => Z root.
exists (frames (long_frames H root (o_ad x) AD) ++ public_frame x), Z; split.
  rewrite /past_init /long_frames /public_frame.
  by do 2!case: ifP => _; rewrite !frames_cons !all_cat -!/(past_init _) !frame_past_init.
by rewrite /ad_of long_pathE /public_frame -!catA; case: ifP => _; rewrite /ending !frames_cons cats0.
Qed.

Lemma decipher_edge pis b L R i (Y : block) (q := (b, true, Y ⊕ mask_of R i L)) :
  edge_of pis q = (b, cipher (ideal pis b) L true R i 2 Y ⊕ mask_of R i L, Y ⊕ mask_of R i L).
Proof. by rewrite /cipher -/(mask_of R i L) addK. Qed.

(** * Without bad events, no ciphertext opens in two ways *)

Definition bad (e : event) := [|| initial e.2.2, clashes akin chain_of hi e | piv_clashes e].

Section Win.
Variables (pis : perms) (qs : seq pi_query) (H' : bytes) (B' : block).
Let h := foldl (watch expand_peeks pis) [::] qs.
Hypotheses (quiet : calm bad h) (good : scattered initial (near 32) pis (news pis [::] qs)).
Let hash x := F_path (ideal pis (sparkle (o_cfg x))) (o_key x).
Let replayed x :=
  all (fun p => explored pis qs (sparkle (o_cfg x)) (frame (o_key x) INIT ++ p))
      (inner_path pis x H' B' :: inner_leaves pis x H' B')
  && deciphered pis qs (sparkle (o_cfg x)) (L_of pis x) (context_of pis x) H' B'.

Lemma opening_accepts x : stretch (o_cfg x) = 32 -> replayed x -> opens_robust open (ideal pis) x (H' ++ B') ->
  accepts h (hash x (inner_path pis x H' B')) B'.
Proof.
move=> full /andP[/andP[on_path _] /andP[on_outer on_inner]] /and3P[is_robust _].
rewrite /open; case: ifP => // _ /(accepted_zeros is_robust full) zero.
have true_edges : holds (edges h) pis by apply: watch_holds.
have all_edges : {subset map (edge_of pis) qs <= edges h} := @watch_edges _ _ expand_peeks pis [::] qs.
have no_clash : {in events h, forall e, ~~ clashes akin chain_of hi e} by move=> e /(hasPn quiet)/norP[_ /norP[]].
have not_initial : {in events h, forall e : event, ~~ initial e.2.2} by move=> e /(hasPn quiet)/norP[].
have [r [Z [plain shape]]] := inner_path_shape pis x H' B'; move: on_path; rewrite {1}shape catA => on_path.
have [a ga knows] := anchor_knows_L true_edges all_edges (@watch_tidy pis qs) no_clash not_initial
                       (long_path_domain _ _ _ _) plain on_path.
have {}knows : L_at a.1 a.2.1 = L_of pis x.
  by rewrite knows foldl_cat; congr expand; apply/esym/(absorb_long_path _ (o_key x) [::]).
have [inner hin] := event_of all_edges on_inner; rewrite decipher_edge => is_inner.
have [outer hout] := event_of all_edges on_outer; rewrite decipher_edge => is_outer.
have [[ha _ _] [fa ends]] := (ga, gives_forwards ga).
exists a, inner, outer; do 3!eexists; cbv zeta; rewrite knows; split; [by []| |exact: zero| |].
- by split; rewrite // /lo ends -catA -shape foldl_cat.
- by rewrite /source /target is_inner /hash -inner_tweak_path; split; reflexivity.
by rewrite /source /target is_outer; split; reflexivity.
Qed.

(** Openings with the same inner tweak are the same. *)
Lemma tweak_commits x y : replayed x -> replayed y ->
  opens_robust open (ideal pis) x (H' ++ B') -> opens_robust open (ideal pis) y (H' ++ B') ->
  hash x (inner_path pis x H' B') = hash y (inner_path pis y H' B') -> ~~ differ x y.
Proof.
move=> /andP[/andP[ex lx] _] /andP[/andP[ey ly] _] /robust_checks[vx nx _] /robust_checks[vy ny _] same_tweak.
have apart p p' : explored pis qs (sparkle (o_cfg x)) (frame (o_key x) INIT ++ p) ->
    explored pis qs (sparkle (o_cfg y)) (frame (o_key y) INIT ++ p') -> hash x p = hash y p' ->
    (sparkle (o_cfg x), o_key x, p) = (sparkle (o_cfg y), o_key y, p').
  move=> ep ep' same; apply: (outputs_apart good ep ep').
  by rewrite [tag_hash _ x p]same; apply: overlap_refl.
have /pair_equal_spec[/pair_equal_spec[same_pi same_key]] := apart _ _ ex ey same_tweak.
have same_hash : hash y = hash x by rewrite /hash same_pi same_key.
rewrite /inner_path -/(hash x) -/(hash y) same_hash => /(path_of_inj vx vy)[]; last first.
  rewrite -{3}same_hash => -[p [p' [/(allP lx) ep /(allP ly) ep' distinct hit]]].
  by case: distinct; apply: (congr1 snd (apart _ _ ep ep' _)); rewrite same_hash.
case/pair_equal_spec=> /pair_equal_spec[same_cfg same_setup]; rewrite /inner_use /differ negbK.
move: (inner_sum _ _ _ _ _) (inner_sum _ _ _ _ _) nx ny => Z Z'; rewrite /dec_takes same_cfg same_key same_setup.
by case: (_ == 0) => [_ _ [-> -> _]|/eqP-> /eqP-> [-> _]].
Qed.

Lemma no_robust_win x y : 32 <= stretch (o_cfg x) -> 32 <= stretch (o_cfg y) -> replayed x -> replayed y ->
  opens_robust open (ideal pis) x (H' ++ B') -> opens_robust open (ideal pis) y (H' ++ B') -> ~~ differ x y.
Proof.
have full z : 32 <= stretch (o_cfg z) -> opens_robust open (ideal pis) z (H' ++ B') -> stretch (o_cfg z) = 32.
  by move=> le /robust_checks[/and3P[_ ge _] _ _]; apply/anti_leq/andP.
move=> sx sy rx ry ox oy; apply: (tweak_commits rx ry ox oy).
apply: one_anchor (opening_accepts (full _ sx ox) rx ox) (opening_accepts (full _ sy oy) ry oy).
by move=> e /(hasPn quiet)/norP[_ /norP[]].
Qed.
End Win.

Definition replay_both (w : opening * opening * bytes) : replay unit :=
  let n := size w.2 - 64 in let H' := take n w.2 in let B' := fit 64 (drop n w.2) in
  let* first := ask_robust w.1.1 H' B' in ask_robust w.1.2 H' B'.

Lemma robust_win_needs_luck p sigma (adv : committer) pis : commit_limits p sigma 32 adv ->
  (let: (x, y, C) := run adv (pi_answer pis) in
   [&& differ x y, opens_robust open (ideal pis) x C & opens_robust open (ideal pis) y C]) ->
  let qs := asked (bind adv replay_both) (pi_answer pis) in
  size qs <= p + sigma /\
  (calm bad (foldl (watch expand_peeks pis) [::] qs) -> ~ scattered initial (near 32) pis (news pis [::] qs)).
Proof.
move=> limits; move: (asked _ _) (asked_bind (pi_answer pis) adv replay_both) (limits (pi_answer pis)) => qs.
case: (run adv _) => -[x y] C + [few + sx sy] /and3P[different ox oy]; cbv zeta.
have [_ _ /last_block[H' [B' eC]]] := robust_checks ox; subst C.
have head : size H' = size (H' ++ B') - 64 by rewrite size_cat size_tuple addnK.
rewrite /replay_both (take_size_cat _ head) (drop_size_cat _ head) fit_id asked_bind => e cheap.
have [_ cx rx] := does_robust pis qs x H' B'; have [_ cy ry] := does_robust pis qs y H' B'.
split=> [|quiet good].
  by rewrite e 2!size_cat; apply: leq_add few (leq_trans (leq_add cx cy) cheap).
have := allss qs; rewrite {2}e 2!all_cat => /and3P[_ /rx {}rx /ry {}ry].
exact: (negP (no_robust_win quiet good sx sy rx ry ox oy)).
Qed.

(** * The chances *)

Local Open Scope ring_scope.

Lemma Pr_bad h q : Pr (fun y => bad (h, (q, y))) <= (2 * (size h).+1)%:R * (19%N /2^ 256).
Proof.
have chains : Pr (fun y => clashes akin chain_of hi (h, (q, y))) <= (2 * size h).+1%:R * (1%N /2^ 252).
  by apply: (Pr_clashes akinC _ (over_ge0 _ _) _ Pr_akin) => b X; apply: Pr_akin.
apply: le_trans (Pr_or _ _) _; apply: le_trans (ler_add (Pr_akin _) (Pr_or _ _)) _.
apply: le_trans (ler_add (lexx _) (ler_add chains (Pr_piv_clashes h q))) _.
by rewrite (over_scale 4 1 252) -!overM -2!overD; apply: over_le => //; lia.
Qed.

Theorem robust_commitment : T12.
Proof.
move=> p sigma adv limits; cbv zeta; set t := (p + sigma)%N.
have [few|trivial] := @few_or_trivial 64 251 (3 * t) isT; last first.
  apply: le_trans (Pr_le1 _) (le_trans trivial _).
  by rewrite (over_scale 4 _ 247); apply: over_le => //; nia.
have few6 : (6 * t <= #|{: block}|)%N by rewrite mulnA in few.
have few2 : (2 * t <= #|{: block}|)%N by apply: leq_trans few6; rewrite leq_mul2r orbT.
have oracleE pis q : pi_answer pis q = tval (answer pis q) by case: q => -[b []].
have few_peeks q y : (size (expand_peeks q y) <= 2)%N by rewrite /expand_peeks; case: ifP.
pose upset := upsets expand_peeks bad pi_answer t (bind adv replay_both) [::].
apply: le_trans (_ : _ <= (24 * (t * t))%:R * (19%N /2^ 256) + (2 * (t * t))%:R * near_chance 32) _; last first.
  rewrite /near_chance (over_scale 4 1 252) (over_scale 9 _ 247) -overD -2!overM -overD.
  by apply: over_le => //; lia.
rewrite /robust_commit_advantage (Pr_split upset); apply: ler_add.
  apply: le_trans (Pr_upsets (over_ge0 _ _) Pr_bad few_peeks oracleE (bind adv replay_both) few6).
  by apply: Pr_le => pis /andP[].
apply: (birthday (Pr_initial 32) (Pr_near 32) oracleE (adv := bind adv replay_both) few2).
move=> pis /andP[/(robust_win_needs_luck limits)[short needs]].
by rewrite /upset /upsets short negbK => /needs.
Qed.
