(** Each request reads one entry of a random table. However the adversary chooses q requests, two distinct entries
    among theirs are equal with a chance of at most q^2 / 2^256: an entry is drawn when it is first read. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum zify.
From Flex Require Import Bytes Security Strings Probability.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Repeats.
Variables (J : finType) (at_ : request -> J).
Notation tables := {ffun J -> half}.
Variable oracle : tables -> pi_query + request -> option bytes.
Hypothesis blind : forall G G' x, oracle G (inl x) = oracle G' (inl x).
Hypothesis one_entry : forall (G G' : tables) r, G (at_ r) = G' (at_ r) -> oracle G (inr r) = oracle G' (inr r).

Definition repeats (G : tables) (js : seq J) := ~~ dinjectiveb G (mem js).

Lemma repeats_sub (G G' : tables) js js' : {subset js <= js'} -> {in js, G =1 G'} -> repeats G js -> repeats G' js'.
Proof.
move=> sub same; apply: contra => /dinjectiveP inj; apply/dinjectiveP => i j ii jj.
by rewrite !same //; apply: inj; apply: sub.
Qed.

Lemma Pr_new_entry G js j : j \notin js ->
  Pr (fun t => repeats (update G j t) (j :: js)) <= (repeats G js)%:R + size js /2^ 256.
Proof.
move=> new; case: (boolP (repeats G js)) => [_|/negPn/dinjectiveP inj]; first by rewrite ler_paddr ?over_ge0 ?Pr_le1.
rewrite add0r -[size js]muln1 overM.
apply: le_trans (@Pr_has_le _ _ js (fun i (t : half) => t == G i) _ _) => [|i _]; last first.
  by rewrite Pr_point (over_card 1 32).
apply: Pr_le => t; apply: contraR => /hasPn other; apply/dinjectiveP => a b; rewrite !inE !updateE.
case: (a =P j) (b =P j) => [->|_] [->|_] //= ja jb; last exact: inj.
  by move/eqP; rewrite (negbTE (other _ jb)).
by move/esym/eqP; rewrite (negbTE (other _ ja)).
Qed.

(** The entries js have been read, and are those of G. *)
Lemma Pr_more_repeats (adv : ae_adversary) q G js :
  Pr (fun f => let G' := splice (mem js) f G in let rs := rights (asked adv (oracle G')) in
               (size rs <= q)%N && repeats G' (js ++ map at_ rs))
  <= (repeats G js)%:R + (q * (size js + q))%N /2^ 256.
Proof.
elim: adv q G js => [b|[x|r] next IH] q G js; cbn zeta.
- apply: ler_paddr (over_ge0 _ _) (mean_le_const (ler0n _ _) _) => f; rewrite /= cats0 ler_nat.
  by case e: (repeats _ _); rewrite // (repeats_sub _ _ e) // => j; rewrite spliceE /= => ->.
- by apply: le_trans (Pr_le _) (IH (oracle G (inl x)) q G js) => f; rewrite /= (blind _ G).
case: q => [|q]; first by rewrite Pr_false // addr_ge0 ?ler0n ?over_ge0.
have [old|new] := boolP (at_ r \in js).
  apply: le_trans (Pr_le _) (le_trans (IH (oracle G (inr r)) q G js) _) => [f|]; last first.
    by rewrite ler_add2l over_le // leq_mul ?leq_add2l.
  rewrite /= (@one_entry _ G) ?spliceE /= ?old // ltnS => /andP[->]; apply: repeats_sub => // j.
  by rewrite !mem_cat inE => /or3P[->|/eqP->|->]; rewrite ?old ?orbT.
rewrite /Pr (mean_update (at_ r)) mean_swap.
apply: (@le_trans _ _ (mean (fun t => (repeats (update G (at_ r) t) (at_ r :: js))%:R
                                      + (q * ((size js).+1 + q))%N /2^ 256))); last first.
  rewrite meanD (mean_const (blank 32)); apply: le_trans (ler_add (Pr_new_entry G new) (lexx _)) _.
  by rewrite -addrA ler_add2l -overD over_le //; clear; nia.
apply: mean_le => t; set G' := update G _ t; apply: le_trans (Pr_le _) (IH (oracle G' (inr r)) q G' (at_ r :: js)) => f.
have -> : splice (mem js) (update f (at_ r) t) G = splice (mem (at_ r :: js)) f G'.
  by apply/ffunP => j; rewrite !ffunE /= inE; case: eqP => // ->; rewrite (negbTE new).
rewrite /= (@one_entry _ G') ?spliceE /= ?mem_head // ltnS => /andP[->]; apply: repeats_sub => // j.
by rewrite !(mem_cat, inE) orbCA.
Qed.

Theorem Pr_repeats (adv : ae_adversary) q : (forall G, size (rights (asked adv (oracle G))) <= q)%N ->
  Pr (fun G => repeats G (map at_ (rights (asked adv (oracle G))))) <= (q * q)%N /2^ 256.
Proof.
move=> few; have := Pr_more_repeats adv q [ffun=> blank 32] [::].
rewrite (_ : repeats _ [::] = false) ?add0r; last exact/negbF/dinjectiveP.
apply: le_trans; apply: Pr_le => G; cbn zeta; rewrite few (_ : splice _ G _ = G) //.
by apply/ffunP => j; rewrite spliceE.
Qed.
End Repeats.
