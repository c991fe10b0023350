(** The chain of worlds behind T8 and T9. F becomes a random function, E a random permutation for each tweak,
    and then a random function where it is never inverted. The targets over those parts are close to the ideal
    world: that is the one link that each theorem brings. Last, F becomes real again for the other configurations. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Bytes Spec Security Strings Probability Adversaries Layers Domains Cipher.
From Flex Require Import Drawn Coins Lowering.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Definition plain_limits (has_form : pred request) p sigma (adv : ae_adversary) := forall oracle,
  let xs := asked adv oracle in
  [/\ size (lefts xs) <= p, sumn (map request_cost (rights xs)) <= sigma & all has_form (rights xs)].

Lemma run_affordable has_form p sigma adv o o' : plain_limits has_form p sigma adv ->
  (forall x, o (inl x) = o' (inl x)) -> (forall r, affordable has_form sigma r -> o (inr r) = o' (inr r)) ->
  run adv o = run adv o'.
Proof.
move=> /(_ o')[_ cheap formed] on_pi on_requests; apply: (proj1 (same_answers _)).
elim: (asked _ _) {cheap formed}(all_affordable formed cheap) => // -[x|r] xs IH; first by move/IH; constructor.
by case/andP=> /on_requests ? /IH; constructor.
Qed.

(** The adversary that answers the requests in [aimed] by itself. *)
Section SelfServed.
Variables (aimed : pred request) (answer : request -> option bytes) (adv : ae_adversary).
Definition self_served : ae_adversary :=
  reduce adv (fun x => if x is inr r then if aimed r then Done (answer r) else ask x else ask x).
Lemma run_self_served oracle : run self_served oracle = run adv (split_by aimed answer oracle).
Proof. by rewrite run_reduce; apply: eq_run => -[x|r] //=; case: (aimed _). Qed.
Lemma self_served_limits has_form p sigma :
  plain_limits has_form p sigma adv -> plain_limits has_form p sigma self_served.
Proof.
move=> within oracle; rewrite asked_reduce; set o := fun x => run _ oracle; have [calls cheap formed] := within o.
set ys := flatten _; suff [same le sub] : let xs := asked adv o in
    [/\ lefts ys = lefts xs, sumn (map request_cost (rights ys)) <= sumn (map request_cost (rights xs))
      & all has_form (rights xs) -> all has_form (rights ys)].
  by split; [rewrite same|apply: leq_trans cheap|apply: sub].
rewrite {}/ys; elim: (asked adv o) => // -[x|r] xs [IHl IHc IHf]; first by rewrite /= IHl.
rewrite /=; case: (aimed _); split; rewrite /= ?leq_add2l ?(leq_trans IHc) ?leq_addl //.
all: by case/andP=> ok /IHf ->; rewrite ?ok.
Qed.
End SelfServed.

Local Open Scope ring_scope.

Lemma close_trans (b a c x y : Q) : `|a - b| <= x -> `|b - c| <= y -> `|a - c| <= x + y.
Proof. by move=> ab bc; apply: le_trans (ler_dist_add b _ _) (ler_add ab bc). Qed.

Lemma bounds_add u k p sigma (rest : Q) (hash := prf_bound u k (p + sigma) sigma + (sigma * sigma)%N /2^ 256) :
  hash + ((sigma * (sigma + 2 * (p + sigma)))%N /2^ 256
          + ((sigma * sigma)%N /2^ 256 + ((12 * sigma * sigma)%N /2^ 256 + rest + hash)))
  <= (2 * u * (u + p + sigma))%N /2^ (8 * k) + (sigma * (sigma + p))%N /2^ 249 + rest.
Proof.
rewrite [_ + rest + hash]addrAC 3![_ + (_ + rest)]addrA ler_add2r {}/hash /prf_bound.
rewrite (over_scale 4 _ 252) (over_scale 7 _ 249) -[(4 + 252)%N]/256%N -[(7 + 249)%N]/256%N.
rewrite -[_ /2^ (8 * k) + _ + _]addrA -overD !(addrCA _ (_ /2^ (8 * k))) -!overD -addrA addrA -!overD.
by rewrite ler_add // over_le //; nia.
Qed.

Lemma square_past e n p b : (2 ^ N.of_nat e <= N.of_nat n)%num -> (b <= e + e)%N -> 1 <= (n * (n + p))%N /2^ b.
Proof.
move=> big le; have {}big : (2 ^ e <= n)%N by lia.
rewrite -[1](@divr1 _ 1) -[1 / 1]/(1%N /2^ 0) (over_scale (e + e)) over_le ?addn0 //.
by rewrite muln1 expnD leq_mul // (leq_trans big) ?leq_addr.
Qed.

Section Chain.
Hypotheses (names_hold : names_step) (masks_hold : masks_step) (switch_holds : switch_step).
Variables (target : pred config) (has_form : pred request) (public : pred use) (u k p sigma : nat).
Variables (real : perms * keys u k -> pi_query + request -> option bytes) (serve : request -> program).
Hypothesis keylen : (16 <= k <= 32)%N.
Hypothesis form_known : forall r, has_form r -> known u (under r).
Hypothesis real_pi : forall w x, real w (inl x) = Some (pi_answer w.1 x).
Hypothesis serve_real : forall pis ks r, has_form r ->
  run (serve r) (parts_oracle (real_hash pis ks) (cipher_from cipher pis (real_hash pis ks))) = real (pis, ks) (inr r).
Hypothesis serve_calls : forall oracle r, has_form r -> calls_within r (asked (serve r) oracle).
Hypothesis serve_apart : forall oracle r,
  has_form r -> target (cfg (under r)) -> keeps_apart public (asked (serve r) oracle).

(** [ideally other] is the chance of "true" in the ideal world, where [other] answers all but the targets. *)
Variables (adv : ae_adversary) (ideally : (pi_query + request -> option bytes) -> Q) (rest : Q).
Hypothesis plain : plain_limits has_form p sigma adv.
Hypothesis mixture : exists (W : finType) (w0 : W) (answer : W -> request -> option bytes), forall other,
  ideally other = Pr (fun w => run adv (split_oracle target (answer w) other)).
Hypothesis rest_ge0 : 0 <= rest.

Definition over_parts (names : seq name) (tweaks : seq tweak) (w : parts_world names tweaks) (r : request) :=
  run (serve r) (parts_oracle (fun n => w.1 (slot names n)) (mixed_cipher w.2.1 w.2.2)).
Hypothesis parts_close : forall names tweaks other, (N.of_nat sigma < 2 ^ 128)%num -> covers u sigma names tweaks ->
  `|Pr (fun w : parts_world names tweaks => run adv (split_oracle target (over_parts w) other)) - ideally other|
  <= (12 * sigma * sigma)%N /2^ 256 + rest.

Section Links.
Variables (names : seq name) (tweaks : seq tweak).
Hypotheses (covered : covers u sigma names tweaks) (bounded : (N.of_nat sigma < 2 ^ 128)%num).

Notation hashes := (table names half).
Let read (G : hashes) n := G (slot names n).
Let hashed (w : perms * hashes) := world serve target w.1 (read w.2) (cipher_from cipher w.1 (read w.2)).
Let hash_bound := prf_bound u k (p + sigma) sigma + (sigma * sigma)%N /2^ 256.

Lemma real_to_hashed any : plain_limits has_form p sigma any ->
  `|Pr (fun w => run any (real w)) - Pr (fun w => run any (hashed w))| <= hash_bound.
Proof.
move=> within; set lowered := reduce any (lower serve target).
apply: le_trans (@keys_to_table names_hold u k (p + sigma) sigma names lowered keylen _) => [|oracle]; last first.
  have [calls _ heavy] := lowered_counts target serve_calls within oracle.
  by split=> //; apply: (lowered_names target form_known serve_calls covered within).
rewrite le_eqVlt; apply/predU1l; congr `|_ - _|; apply: eq_Pr => -[pis w]; rewrite /= run_lower //.
apply/esym; apply: run_affordable within _ _ => [x|r /andP[formed _]]; first by rewrite real_pi.
by rewrite -serve_real // /world /= if_same.
Qed.

Let lowered := reduce adv (lower serve target).
Notation mixed := (table tweaks {perm block} * table (points tweaks) block)%type.
Let mixed_world (w : perms * hashes) :=
  Pr (fun m : mixed => run lowered (cipher_oracle w.1 (read w.2) (mixed_cipher m.1 m.2))).

Lemma hashed_to_mixed : `|Pr (fun w => run adv (hashed w)) - mean mixed_world|
  <= (sigma * (sigma + 2 * (p + sigma)))%N /2^ 256 + (sigma * sigma)%N /2^ 256.
Proof.
have := masks_hold (lowered_limits form_known serve_calls covered plain serve_apart bounded).
rewrite (@eq_Pr _ _ (fun w => run adv (hashed w))) => [|w]; last exact: run_lower.
move/close_trans; apply; rewrite Pr_pair; apply: mean_close (over_ge0 _ _) _ => w.
apply: switch_holds => oracle; split; first by have [] := lowered_counts target serve_calls plain oracle.
apply/allP => x; rewrite !mem_rights.
by case/(lowered_cipher form_known serve_calls covered plain serve_apart bounded) => _ -> _ ->.
Qed.

Lemma mixed_to_ideal :
  `|mean mixed_world - mean (fun w => ideally (hashed w))| <= (12 * sigma * sigma)%N /2^ 256 + rest.
Proof.
have pos a b : 0 <= a /2^ b + rest by rewrite addr_ge0 ?over_ge0.
pose targeted j := has (fun n : name => target (cfg n.1) && (slot names n == j)) names.
have targetedE n : n \in names -> targeted (slot names n) = target (cfg n.1).
  by move=> inside; apply/hasP/idP => [[m ? /andP[? /eqP/slot_inj <-]] //|yes]; exists n; rewrite ?yes ?eqxx.
rewrite !mean_pair; apply: mean_close => // pis; rewrite (mean_splice targeted); apply: mean_close => // G.
have := parts_close (hashed (pis, G)) bounded covered; congr (`|_ - _| <= _).
rewrite Pr_pair; apply: eq_mean => G'; apply: eq_Pr => m; rewrite run_lower.
apply: run_affordable plain _ _ => // r ok.
have local hash' hash E := @world_local _ target _ _ _ _ _ form_known serve_calls covered pis hash hash' E r ok.
rewrite /split_by; case tr: (target _).
  rewrite (local (read G')) // => [|n e inside]; first by rewrite /world /= tr.
  by rewrite /read spliceE targetedE // e tr.
rewrite [RHS](local (read G)) // => [|n e inside]; first by rewrite /hashed /world /= tr.
by rewrite /read spliceE targetedE // e tr.
Qed.

Lemma ideal_to_real : `|mean (fun w => ideally (hashed w)) - mean (fun w => ideally (real w))| <= hash_bound.
Proof.
have [W [_ [answer mixed]]] := mixture.
rewrite distrC !(eq_mean (fun w => mixed _)) /Pr mean_swap [X in _ - X]mean_swap.
apply: mean_close => [|w]; first by rewrite !addr_ge0 ?over_ge0.
have := real_to_hashed (self_served_limits (fun r => target (cfg (under r))) (answer w) plain).
by congr (`|_ - _| <= _); apply: eq_Pr => v; rewrite run_self_served.
Qed.
End Links.

(** From sigma = 2^128 on, the bound is 1 or more. *)
Theorem whole_chain : `|Pr (fun w => run adv (real w)) - mean (fun w => ideally (real w))|
  <= (2 * u * (u + p + sigma))%N /2^ (8 * k) + (sigma * (sigma + p))%N /2^ 249 + rest.
Proof.
case: (N.lt_ge_cases (N.of_nat sigma) (2 ^ 128)) => size.
  have [names [tweaks covered]] := covering u sigma.
  have := close_trans (real_to_hashed covered plain) (close_trans (hashed_to_mixed covered size)
            (close_trans (mixed_to_ideal covered size) (ideal_to_real covered))).
  by move/le_trans; apply; rewrite -[_ /2^ 256 + _ /2^ 256 + _]addrA bounds_add.
apply: (@le_trans _ _ 1); last by rewrite ler_paddr // ler_paddl ?over_ge0 // (@square_past 128).
have [W [_ [answer mixed]]] := mixture; apply: mean_close ler01 _ => w; rewrite mixed.
by case: (run adv (real w)); rewrite ?sub0r ?normrN ger0_norm ?subr_ge0 ?ger_addl ?oppr_le0 ?Pr_ge0 ?Pr_le1.
Qed.
End Chain.
