(** Given some rows, PIV rejects other ciphertexts, each but for a chance of 1 / 2^8s. Guess the plaintext of one
    ciphertext after another. Nearly every guess is new and does not end in s zeros, and so makes one more row. *)
From Coq Require Import NArith.
From mathcomp Require Import all_ssreflect ssralg ssrnum fingroup perm zify.
From Flex Require Import Bytes Spec Security Strings Probability Layers IdealPaths LowerBounds Piv Rows.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.

Definition padded (r : request) (X : bytes) :=
  drop (size (text r) - stretch (cfg (under r))) X == zeros (stretch (cfg (under r))).
Definition rejects (E : cipher_query -> block) (r : request) := ~~ padded r (a_piv E r true (text r)).
Definition opened_by (r : request) (x : row) := (context_of r == context_of x.1) && (text r == side true x).

Lemma eq_piv E r r' : context_of r = context_of r' -> a_piv E r = a_piv E r'.
Proof. by rewrite /a_piv /piv_tweak /context_of; move: (visible_nonce r) (visible_nonce r') => N N' [-> -> ->]. Qed.

Section Forgeries.
Variables (u sigma s : nat) (names : seq name) (tweaks : seq tweak).
Hypotheses (covered : covers u sigma names tweaks) (bounded : (N.of_nat sigma < 2 ^ 128)%num).

Definition attempt (r : request) :=
  [&& known u (under r), request_cost r <= sigma, 64 <= size (text r) & s <= stretch (cfg (under r))].
Definition fair_guess (r : request) (rows : seq row) (X : bytes) :=
  ~~ (padded r X || has (fun x => X == side false x) rows).
Let each : Q := (1%N /2^ (8 * s) + sigma /2^ 512)%R.

Lemma Pr_fair r rows : attempt r -> size rows <= sigma ->
  (1 - each <= Pr (fun X : (size (text r)).-tuple byte => fair_guess r rows X))%R.
Proof.
case/and4P=> /andP[_ /and3P[_ low _]] _ long enough few; rewrite (Pr_not (blank _)) ler_add2l ler_opp2.
apply: le_trans (Pr_or _ _) (ler_add _ _).
  apply: le_trans (Pr_drop_le _ (leq_subr _ _)) (over_le (leqnn _) _).
  by move: low long enough; clear; lia.
apply: le_trans (over_le few (leqnn _)); rewrite -[size rows]muln1 overM.
apply: (Pr_has_le (a := fun x (X : _.-tuple byte) => tval X == side false x)) => x _.
exact: le_trans (Pr_bytes_le _ _) (over_le (leqnn _) (leq_mul (leqnn 8) long)).
Qed.

Theorem all_rejected (rs : seq request) (rows : seq row) :
  size rows + size rs <= sigma -> all (row_fits u sigma) rows -> pairwise separate rows -> all attempt rs ->
  {in rs & rows, forall r x, opened_by r x -> ~~ padded r (side false x)} ->
  ((1 - ((size rs)%:R * each + (3 * sigma * sigma)%N /2^ 256)) * row_odds rows
   <= Pr (fun m : mixed tweaks => all (maps (mixed_cipher m.1 m.2)) rows && all (rejects (mixed_cipher m.1 m.2)) rs))%R.
Proof.
have each_ge0 : (0 <= each)%R by rewrite addr_ge0 ?over_ge0.
elim: rs rows => [|r rs IH] rows few fits apart.
  rewrite addn0 in few; rewrite mul0r add0r => _ _.
  by apply: le_trans (rows_mapped covered bounded few fits apart) (Pr_le _) => m ->.
case/andP=> tries attempts old; rewrite [size (_ :: _)]/= addnS in few *.
rewrite mulrS (mulrDl 1 _ each)%R mul1r -(addrA each).
have old_rs : {in rs & rows, forall r x, opened_by r x -> ~~ padded r (side false x)}.
  by move=> r' x there; apply: old; rewrite inE there orbT.
have [/hasP[x there again]|/hasPn new] := boolP (has (opened_by r) rows).
  apply: le_trans (le_trans (IH rows (ltnW few) fits apart attempts old_rs) (Pr_le _)) => [|m].
    by apply: ler_wpmul2r (over_ge0 _ _) _ _ _; rewrite ler_add2l ler_opp2 ler_addr.
  case/andP=> mapped others; apply/and3P; split=> //; have /andP[/eqP/eq_piv same /eqP C] := again.
  by have /andP[_ /eqP back] := allP mapped x there; rewrite /rejects same C back (old r x) ?mem_head.
pose more (X : (size (text r)).-tuple byte) : seq row := (r, (tval X, text r)) :: rows.
apply: (@guess _ _ _ (fun X (m : mixed tweaks) =>
          all (maps (mixed_cipher m.1 m.2)) (more X) && all (rejects (mixed_cipher m.1 m.2)) rs)
          _ _ _ (8 * size (text r)) _ each_ge0 _ (Pr_fair (rows := rows) tries _)).
- by rewrite addr_ge0 ?over_ge0 // mulr_ge0 ?ler0n.
- exact: leq_trans (leq_addr _ _) (ltnW few).
- move=> X /norP[unpadded /hasPn other]; rewrite -mulnDr; apply: (IH (more X)) => //.
  + have /and4P[ok cheap long _] := tries; apply/andP; split=> //.
    by apply/and5P; split; rewrite //= ?size_tuple ?leq_addr.
  + rewrite pairwise_cons apart andbT; apply/allP => x there; apply/implyP => same.
    by move: (new x there); rewrite /opened_by same (other x there).
  move=> r' x there /predU1P[->|]; last exact: old_rs.
  by case/andP=> /eqP[id _ _] /eqP C; rewrite /padded id C.
- move=> X m /norP[unpadded _] /andP[/andP[/andP[_ /eqP back] mapped] others].
  by apply/and3P; split=> //; rewrite /rejects [a_piv _ _ _ _]back.
move=> m; rewrite -over_card; apply: Pr_unique => X X' /andP[/andP[/andP[_ /eqP e] _] _].
by case/andP=> /andP[/andP[_ /eqP e'] _] _; apply: val_inj (etrans (esym e) e').
Qed.
End Forgeries.
