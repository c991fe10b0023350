(** The forgery on the paper's Figure 2. No byte of the last short block past the 32nd reaches the tag. *)
From mathcomp Require Import all_ssreflect ssralg ssrnum zify.
From Flex Require Import Bytes Spec Security Variants Strings Correctness TwoRequests.
Set Implicit Arguments.
Unset Strict Implicit.

Lemma xor_cat x y k : xor (x ++ y) k = xor x k ++ xor y (drop (size x) k).
Proof. by rewrite /xor; elim: x k => [|a x IH] [|b k] //=; rewrite ?IH //; case: (y). Qed.

Lemma longer_rest X Y : size X %% 64 + size Y < 64 ->
  blocks 64 (X ++ Y) = blocks 64 X /\ rest 64 (X ++ Y) = rest 64 X ++ Y.
Proof.
by move=> room; rewrite -{1 3}(@join_blocks 64 X) // -catA; apply: blocks_join; rewrite size_cat size_rest.
Qed.

Section OneSubkey.
Variables (pi : permutation) (c : config) (K1 : state) (L : block).

Lemma longer_body inverse ctx X Y : size X %% 64 + size Y < 64 ->
  exists2 Y', size Y' = size Y & och_body pi c L inverse ctx (X ++ Y) = och_body pi c L inverse ctx X ++ Y'.
Proof.
move=> room; rewrite /och_body; have [-> ->] := longer_rest room; rewrite xor_cat catA.
by eexists; last reflexivity; rewrite size_xor size_drop size_rest size_tuple; lia.
Qed.

Lemma blind_tag ctx P Y : hidden c <= 32 -> size P %% 64 = 32 -> size Y < 32 ->
  tag_with figure2 pi c L ctx (P ++ Y) = tag_with figure2 pi c L ctx P.
Proof.
move=> short halfway room; rewrite /tag_with /och_next takel_cat; last by lia.
suff -> : its_check figure2 pi L (P ++ Y) = its_check figure2 pi L P by [].
rewrite [its_check _]/= /figure2_check; have [|-> ->] := @longer_rest P Y; first by lia.
rewrite -!size_eq0 size_cat size_rest halfway !(fit_add 32 (xor_all _)).
suff -> : fit 32 (pad 64 (rest 64 P ++ Y)) = fit 32 (pad 64 (rest 64 P)) by [].
by apply: eq_bytes => i lt; rewrite !nth_fit -!cats1 -catA !nth_cat size_rest halfway lt.
Qed.

Hypotheses (pi_lawful : lawful pi) (c_valid : valid c) (och : mode_of c = OCH).

Lemma forged_end N A M tail junk (n := hidden c + size M) (C := enc_with figure2 pi c K1 L N A (M ++ tail)) :
  enc_takes c N -> 64 <= n -> n %% 64 = 32 -> size tail < 32 -> size junk < 32 ->
  size C = n + size tail + stretch c /\
  exists2 tail', size tail' = size junk &
    dec_with figure2 pi c K1 L (if hidden c == 0 then N else [::]) A (take n C ++ junk ++ drop (n + size tail) C)
    = Some (M ++ tail').
Proof.
move=> takes long halfway room room'; have /and3P[short _ _] := c_valid.
have steps m : civ_steps c (n + m) = false by rewrite /civ_steps och; lia.
have [N' sized eP] := payload_cat pi K1 M takes; set P := N' ++ M in eP.
have eP' : payload pi c K1 N (M ++ tail) = P ++ tail by rewrite -eP /payload; do 2?case: ifP => _; rewrite ?catA.
have sP : size P = n by rewrite size_cat sized.
rewrite /C /enc_with /dec_with /robust och eP' [size (P ++ _)]size_cat sP steps blind_tag ?sP //.
have -> : context pi c K1 (if hidden c == 0 then N else [::]) A = context pi c K1 N A by rewrite /context; case: eqP.
move: (context _ _ _ _ _) => ctx; set T := take (stretch c) _; have sT : size T = stretch c by apply: size_tag.
have [|Y sY ->] := @longer_body false ctx P tail; first by rewrite sP; lia.
set B := och_body _ _ _ false _ _; have sB : size B = n by rewrite size_och_body.
have undone : och_body pi c L true ctx B = P by rewrite (och_bodyK L pi_lawful false) // sP long orbT.
clearbody B; split; first by rewrite !size_cat sB sY sT.
rewrite (@drop_size_cat _ (n + size tail)) ?size_cat ?sB ?sY // -(catA B) (take_size_cat _ sB) sB sT addnA addnK steps.
have [|tail' st e] := @longer_body true ctx B junk; first by rewrite sB; lia.
exists tail' => //; rewrite ifF; last by lia.
have sJ : size (B ++ junk) = n + size junk by rewrite size_cat sB.
rewrite (catA B) (take_size_cat _ sJ) (drop_size_cat _ sJ) e undone.
by rewrite blind_tag ?sP ?st // eqxx -catA drop_size_cat.
Qed.
End OneSubkey.

Lemma figure2_forged pis c key setup_ad N A M tail junk : (forall b, lawful (pis b)) ->
  valid c -> mode_of c = OCH -> 16 <= size key -> enc_takes c N ->
  let n := hidden c + size M in 64 <= n -> n %% 64 = 32 -> size tail < 32 -> size junk < 32 ->
  exists C tail', [/\ seal_with figure2 pis c key setup_ad N A (M ++ tail) = Some C,
    size C = n + size tail + stretch c, size tail' = size junk
  & open_with figure2 pis c key setup_ad (if hidden c == 0 then N else [::]) A
      (take n C ++ junk ++ drop (n + size tail) C) = Some (M ++ tail')].
Proof.
move=> all_lawful ok och keyed takes n long halfway room room'.
rewrite /seal_with /open_with ok keyed takes (_ : dec_takes _ _); last by rewrite /dec_takes; case: (hidden c == 0).
cbv zeta; move: (its_init _ _ _ _ _) => K1; move: (expand _ _) => L.
have [sized [tail' st opened]] := forged_end K1 L (all_lawful (sparkle c)) ok och A takes long halfway room room'.
by eexists; exists tail'; split; first reflexivity.
Qed.

(** Seal 65 bytes behind a hidden nonce of 32, and leave out the last byte before the tag. *)
Lemma figure2_wins : ae_reaches (seal_with figure2) (open_with figure2) one_opening 1%R.
Proof.
pose c := Config OCH false 32 32.
apply: (@forger_wins _ _ c [::] (zeros 64 ++ zeros 1) c [::] (fun C => take 96 C ++ drop 97 C) 128) => //.
  by move=> C sized; rewrite size_cat size_take size_drop sized.
move=> pis key all_lawful sized; have keyed : 16 <= size key by rewrite sized.
have [C [tail' [sealed whole _ opened]]] :=
  @figure2_forged pis c key [::] [::] [::] (zeros 64) (zeros 1) [::] all_lawful isT erefl keyed isT isT erefl isT isT.
by exists C; split; [exact: sealed | exact: whole | rewrite [open_with _ _ _ _ _ _ _ _]opened].
Qed.
