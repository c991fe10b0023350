(** T7. A reduction computes E from F's outputs and one call of the permutation, so that F can be replaced by a
    random function. The masks are then random. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Bytes Spec Security Strings Probability Adversaries Layers.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Lemma sum_undup_le (T : eqType) (f : T -> nat) a b : {subset a <= b} -> sumn (map f (undup a)) <= sumn (map f b).
Proof.
move=> sub; have {sub} : {subset undup a <= b} by move=> x; rewrite mem_undup => /sub.
elim: (undup a) (undup_uniq a) b => //= x {}a IH /andP[new ua] b sub.
rewrite (perm_sumn (perm_map f (perm_to_rem (sub x (mem_head _ _))))) /= leq_add2l IH // => y ya.
have /perm_to_rem/perm_mem/(_ y) := sub x (mem_head _ _); rewrite sub inE ?ya ?orbT //.
by case: eqP ya new => // -> ->.
Qed.
Lemma weight_sub a b : {subset a <= b} -> weight a <= weight b.
Proof.
move=> sub; apply: sum_undup_le => x /flatten_mapP[n /sub nb xn].
by rewrite mem_undup; apply/flatten_mapP; exists n.
Qed.
Lemma weight_cat a b : weight (a ++ b) <= weight a + weight b.
Proof.
rewrite /weight -sumn_cat -map_cat; apply: sum_undup_le => x.
by rewrite map_cat flatten_cat !mem_cat !mem_undup.
Qed.

Section Masking.
Variables (X : Type) (to_pi : pi_query -> X) (to_hash : name -> X).

Definition by_masks (x : cipher_query) : adversary X bytes bytes :=
  let: (t, inverse, input) := x in
  let* K2 := ask (to_hash (owner t, Expand false)) in
  let* K3 := ask (to_hash (owner t, Expand true)) in
  let* R := if source t is Some r then ask (to_hash (owner t, r)) else Done (tval (blank 32)) in
  let mask := fit 64 (R ++ R) ⊕ times (factor (position t) (kind t)) (fit 64 (K2 ++ K3)) in
  let* Y := ask (to_pi (sparkle (cfg (owner t)), inverse, input ⊕ mask)) in
  Done (tval (fit 64 Y ⊕ mask)).

Lemma run_by_masks pis (hash : name -> half) oracle x :
  (forall y, oracle (to_pi y) = pi_answer pis y) -> (forall n, oracle (to_hash n) = hash n) ->
  run (by_masks x) oracle = cipher_from cipher pis hash x.
Proof.
move=> on_pi on_hash; case: x => -[[id [r|] i j] inverse] input.
all: by rewrite /by_masks; cbn [bind ask run source owner]; rewrite on_pi !on_hash fit_id.
Qed.
Lemma asked_by_masks oracle x :
  exists y, asked (by_masks x) oracle = rcons (map to_hash (tweak_names x.1.1)) (to_pi y).
Proof. by case: x => -[[id [r|] i j] inverse] input; eexists; rewrite /by_masks; cbn [bind ask asked source]. Qed.
End Masking.

Notation query := (pi_query + (name + cipher_query))%type.
Definition names_in (x : query) : seq name :=
  either (fun=> [::]) (either (fun n => [:: n]) (fun x : cipher_query => tweak_names x.1.1)) x.
Definition all_names (xs : seq query) := flatten (map names_in xs).
Definition is_hash (x : query) := if x is inr (inl _) then true else false.

Lemma all_namesE xs : all_names xs =i
  lefts (rights xs) ++ flatten (map tweak_names [seq x.1.1 | x : cipher_query <- rights (rights xs)]).
Proof.
move=> n; elim: xs => // x xs IH; rewrite /all_names map_cons [flatten _]/= mem_cat IH.
case: x => [x|[m|x]] //; first by rewrite /= !inE.
by rewrite !mem_cat orbCA -[X in _ || X]mem_cat.
Qed.
Lemma count_calls xs : count (predC is_hash) xs = size (lefts xs) + size (rights (rights xs)).
Proof. by elim: xs => // -[x|[n|x]] xs /= ->; lia. Qed.

Definition to_names (x : query) : adversary (pi_query + name) bytes bytes :=
  either (fun x => ask (inl x)) (either (fun n => ask (inr n)) (by_masks inl inr)) x.

Lemma run_to_names (adv : cipher_adversary) pis hash :
  run (reduce adv to_names) (name_oracle pis hash) = run adv (cipher_oracle pis hash (cipher_from cipher pis hash)).
Proof. by rewrite run_reduce; apply: eq_run => -[x|[n|x]] //; apply: run_by_masks. Qed.

Lemma asked_to_names oracle xs (ys := flatten [seq asked (to_names x) oracle | x <- xs]) :
  size (lefts ys) = count (predC is_hash) xs /\ rights ys = all_names xs.
Proof.
rewrite {}/ys; elim: xs => // x xs [IHl IHr]; rewrite map_cons [flatten _]/= lefts_cat rights_cat size_cat IHl IHr.
case: x => [x|[n|x]] //; have [y ->] := asked_by_masks inl inr oracle x.
by case: x => -[[id [r|] i j] inverse] input.
Qed.

Section Steps.
Hypotheses (names_hold : names_step) (masks_hold : masks_step).
Local Open Scope ring_scope.

(** Here p counts the calls of the cipher too. *)
Lemma keys_to_table u k p sigma (names : seq name) (adv : cipher_adversary) : (16 <= k <= 32)%N ->
  (forall oracle, let xs := asked adv oracle in
     [/\ count (predC is_hash) xs <= p, weight (all_names xs) <= sigma
       & all (fun n : name => (n \in names) && known u n.1) (all_names xs)]%N) ->
  `| Pr (fun w : perms * keys u k =>
           run adv (cipher_oracle w.1 (real_hash w.1 w.2) (cipher_from cipher w.1 (real_hash w.1 w.2))))
   - Pr (fun w : perms * table names half =>
           let hash n := w.2 (slot names n) in run adv (cipher_oracle w.1 hash (cipher_from cipher w.1 hash))) |
  <= prf_bound u k p sigma + (sigma * sigma)%N /2^ 256.
Proof.
move=> keylen within; have /(names_hold keylen) : name_limits u p sigma names (reduce adv to_names).
  move=> oracle; rewrite asked_reduce; set xs := asked adv _.
  by have [calls hashes] := asked_to_names oracle xs; rewrite /= calls hashes; apply: within.
by congr (`|_ - _| <= _); apply: eq_Pr => w; rewrite run_to_names.
Qed.

Theorem tweakable_permutation : T7.
Proof.
move=> u k p sigma secret names tweaks adv keylen within.
have /(keys_to_table keylen) first_step : forall oracle, let xs := asked adv oracle in
    [/\ count (predC is_hash) xs <= p + sigma, weight (all_names xs) <= sigma
      & all (fun n : name => (n \in names) && known u n.1) (all_names xs)]%N.
  move=> oracle xs; have [[calls] + heavy _ inside _] := within oracle; rewrite size_map => ciphers.
  split; [by rewrite count_calls leq_add | | by rewrite (eq_all_r (all_namesE _))].
  by apply: leq_trans heavy; apply: weight_sub => n; rewrite all_namesE.
apply: le_trans (ler_dist_add _ _ _) (le_trans (ler_add first_step (masks_hold within)) _).
by rewrite -addrA -overD ler_add2l over_le //; lia.
Qed.
End Steps.
