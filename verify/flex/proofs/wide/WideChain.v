(** The chain of worlds for the robust mode. As in assembly/Chain.v, F and E become ideal parts. The long requests
    under a target are then close to the ideal world: that is the link that each theorem brings. The short ones use
    other permutations, and other configurations use other outputs of F. Last, E and F become real again for those. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Bytes Spec Security Strings Probability Adversaries Layers.
From Flex Require Import Domains Coins Lowering Chain Drawn Rows Lengths.
From Flex.proofs Require Masks Switch field.Factors sponge.SpongePrf names.NamesFromPaths.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Lemma wide_bounds_add u k p sigma (rest : Q)
    (there := prf_bound u k (p + sigma) sigma + (sigma * sigma)%N /2^ 256
              + ((sigma * (sigma + 2 * (p + sigma)))%N /2^ 256 + (sigma * sigma)%N /2^ 256)) :
  there + ((12 * sigma * sigma)%N /2^ 256 + rest + there) <= wide_bound u k p sigma + rest.
Proof.
rewrite [_ + rest + there]addrAC addrA ler_add2r {}/there /prf_bound /wide_bound.
rewrite (over_scale 4 _ 252) (over_scale 7 _ 249) -[(4 + 252)%N]/256%N -[(7 + 249)%N]/256%N.
rewrite -!addrA -!overD !(addrCA (_ /2^ 256) (_ /2^ (8 * k))) -!overD addrA -overD.
by rewrite ler_add // over_le //; nia.
Qed.

Section WideChain.
Let names_hold := NamesFromPaths.names_from_paths SpongePrf.sponge_prf.
Let masks_hold := Masks.masks_from_field Factors.masks_distinct.
Variables (target : pred config) (has_form aimed : pred request) (length : request -> option nat).
Variables (public : pred use) (u k p sigma : nat).
Variables (real : perms * keys u k -> pi_query + request -> option bytes) (serve : request -> program).
Hypothesis keylen : (16 <= k <= 32)%N.
Hypothesis form_known : forall r, has_form r -> known u (under r).
Hypothesis real_pi : forall w x, real w (inl x) = Some (pi_answer w.1 x).
Hypothesis serve_real : forall pis ks r, has_form r ->
  run (serve r) (parts_oracle (real_hash pis ks) (cipher_from cipher pis (real_hash pis ks))) = real (pis, ks) (inr r).
Hypothesis serve_calls : forall oracle r, has_form r -> calls_within r (asked (serve r) oracle).
Hypothesis serve_apart : forall oracle r,
  has_form r -> target (cfg (under r)) -> keeps_apart public (asked (serve r) oracle).

Definition served (names : seq name) (G : table names half) E (r : request) :=
  run (serve r) (parts_oracle (fun n => G (slot names n)) E).

(** A request under a target uses E for one call of W, and is aimed at if that call is on 64 bytes or more. *)
Hypothesis aimed_target : forall r, aimed r -> target (cfg (under r)).
Hypothesis serve_wide : forall hash r, has_form r -> target (cfg (under r)) ->
  exists finish inverse X, aimed r = (64 <= size X)%N /\
    forall E, run (serve r) (parts_oracle hash E) = finish (a_wide hash E r inverse X).

Variables (adv : ae_adversary) (V : finType) (v0 : V) (ideal : V -> request -> option bytes) (rest : Q).
Hypothesis plain : plain_limits has_form p sigma adv.
Hypothesis mixture : mixes aimed length adv ideal.
Hypothesis rest_ge0 : 0 <= rest.
Hypothesis parts_close : forall names tweaks E0 other, (N.of_nat sigma < 2 ^ 128)%num -> covers u sigma names tweaks ->
  `|mean (fun G : table names half => Pr (fun m : mixed tweaks =>
            run adv (split_by aimed (served G (mixed_cipher m.1 m.2)) (split_oracle target (served G E0) other))))
    - mean (fun G : table names half => random_run aimed length adv (split_oracle target (served G E0) other))|
  <= (12 * sigma * sigma)%N /2^ 256 + rest.

Lemma by_ideal other : random_run aimed length adv other = Pr (fun v => run adv (split_by aimed (ideal v) other)).
Proof. by rewrite random_runE mixture.2. Qed.

Section Links.
Variables (names : seq name) (tweaks : seq tweak).
Hypotheses (covered : covers u sigma names tweaks) (bounded : (N.of_nat sigma < 2 ^ 128)%num).

Notation hashes := (table names half).
Let read (G : hashes) n := G (slot names n).
Let ideal_parts (w : perms * hashes) (m : mixed tweaks) := world serve target w.1 (read w.2) (mixed_cipher m.1 m.2).
Let there := prf_bound u k (p + sigma) sigma + (sigma * sigma)%N /2^ 256
             + ((sigma * (sigma + 2 * (p + sigma)))%N /2^ 256 + (sigma * sigma)%N /2^ 256).

Lemma real_to_parts any : plain_limits has_form p sigma any ->
  `|Pr (fun w => run any (real w)) - mean (fun w => Pr (fun m => run any (ideal_parts w m)))| <= there.
Proof.
move=> within.
apply: close_trans (real_to_hashed names_hold target keylen form_known real_pi serve_real serve_calls covered within) _.
have := hashed_to_mixed masks_hold Switch.switch_step_holds form_known serve_calls serve_apart
          within covered bounded.
by congr (`|_ - _| <= _); apply: eq_mean => w; apply: eq_Pr => m; rewrite run_lower.
Qed.

Let targeted j := has (fun n : name => target (cfg n.1) && (slot names n == j)) names.

(** Each of the three kinds of request reads only its own part of the tables. *)
Lemma three_kinds pis G0 G Es0 (m : mixed tweaks) r : affordable has_form sigma r ->
  ideal_parts (pis, splice targeted G0 G) (splice (@for_piv tweaks) Es0 m.1, m.2) (inr r)
  = split_by aimed (served G (mixed_cipher m.1 m.2))
      (split_oracle target (served G (ideal_cipher Es0)) (world serve target pis (read G0) snd)) (inr r).
Proof.
have targetedE n : n \in names -> targeted (slot names n) = target (cfg n.1).
  by move=> inside; apply/hasP/idP => [[n' ? /andP[? /eqP/slot_inj <-]] //|yes]; exists n; rewrite ?yes ?eqxx.
move=> ok; have /andP[formed cheap] := ok; rewrite /ideal_parts /split_by /split_by.
have local hash' hash E := @world_local _ target _ _ _ _ _ form_known serve_calls covered pis hash hash' E r ok.
case tr: (target _); last first.
  rewrite (contraFF (@aimed_target r) tr) (local (read G0)) => [|n e inside]; first by rewrite /world /= tr.
  by rewrite /read spliceE targetedE // e tr.
rewrite (local (read G)) => [|n e inside]; last by rewrite /read spliceE targetedE // e tr.
have [finish [inverse [X [-> once]]]] := serve_wide (read G) formed tr.
rewrite /world /either tr /served !once; case: (leqP 64) => len; apply: (congr1 finish).
  exact: (long_parts _ _ _ _ _ _ len).
exact: short_parts covered (form_known formed) cheap len.
Qed.

Lemma parts_to_ideal :
  `|mean (fun w => Pr (fun m => run adv (ideal_parts w m)))
    - mean (fun w => mean (fun m => random_run aimed length adv (ideal_parts w m)))|
  <= (12 * sigma * sigma)%N /2^ 256 + rest.
Proof.
have pos a b : 0 <= a /2^ b + rest by rewrite addr_ge0 ?over_ge0.
have redraw (X : hashes -> mixed tweaks -> Q) : mean (fun G => mean (X G)) = mean (fun G0 => mean (fun Es0 =>
    mean (fun G => mean (fun m : mixed tweaks => X (splice targeted G0 G) (splice (@for_piv tweaks) Es0 m.1, m.2))))).
  rewrite [LHS](mean_splice targeted); apply: eq_mean => G0; rewrite [RHS]mean_swap; apply: eq_mean => G.
  by rewrite [LHS]mean_pair [LHS](mean_splice (@for_piv tweaks)); apply: eq_mean => Es0; rewrite [RHS]mean_pair.
rewrite mean_pair [X in _ - X]mean_pair; apply: mean_close => // pis.
rewrite /Pr redraw [X in _ - X]redraw; apply: mean_close => // G0; apply: mean_close => // Es0.
have := parts_close (ideal_cipher Es0) (world serve target pis (read G0) snd) bounded covered.
congr (`|_ - _| <= _); apply: eq_mean => G.
  by apply: eq_Pr => m; apply: run_affordable plain _ _ => // r ok; rewrite three_kinds.
rewrite -[LHS](mean_const (([ffun=> 1%g], [ffun=> blank 64]) : mixed tweaks)); apply: eq_mean => m.
rewrite !by_ideal; apply: eq_Pr => v; apply: run_affordable plain _ _ => // r ok.
by rewrite [RHS]/split_by three_kinds // /split_by; case: (aimed r).
Qed.

Lemma ideal_to_real :
  `|mean (fun w => mean (fun m => random_run aimed length adv (ideal_parts w m)))
    - mean (fun w => random_run aimed length adv (real w))| <= there.
Proof.
rewrite distrC (eq_mean (fun w => by_ideal _)) /Pr mean_swap.
under [X in _ - X]eq_mean do rewrite (eq_mean (fun m => by_ideal _)) /Pr mean_swap.
rewrite [X in _ - X]mean_swap; apply: mean_close => [|v]; first by rewrite !addr_ge0 ?over_ge0.
have := real_to_parts (self_served_limits aimed (ideal v) plain).
by congr (`|_ - _| <= _); [|apply: eq_mean => w]; apply: eq_Pr => z; rewrite run_self_served.
Qed.
End Links.

(** From sigma = 2^128 on, the bound is 1 or more. *)
Theorem wide_chain : random_advantage aimed length real adv <= wide_bound u k p sigma + rest.
Proof.
case: (N.lt_ge_cases (N.of_nat sigma) (2 ^ 128)) => size.
  have [names [tweaks covered]] := covering u sigma; apply: le_trans (wide_bounds_add _ _ _ _ _).
  exact: close_trans (real_to_parts covered size plain)
           (close_trans (parts_to_ideal covered size) (ideal_to_real covered size)).
apply: (@le_trans _ _ 1); last by rewrite ler_paddr // ler_paddl ?over_ge0 // (@square_past 128).
apply: mean_close ler01 _ => w; rewrite by_ideal.
by case: (run adv (real w)); rewrite ?sub0r ?normrN ger0_norm ?subr_ge0 ?ger_addl ?oppr_le0 ?Pr_ge0 ?Pr_le1.
Qed.
End WideChain.
